"""How our commands use memory: fast in training, and flat while they stream."""

import ctypes
import os
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # The numbers of these options in malloc.h.
_FREE_BYTES_KEPT = 2**30  # More than one update frees.
_LARGEST_HEAP_BLOCK = 2**25  # The most that glibc allows.
_CACHED_KERNELS = "64"  # Enough for the shapes of a few batches.


def reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the system, which must then zero it for the next."""
    if _GLIBC:
        _GLIBC.mallopt(_TRIM_THRESHOLD, _FREE_BYTES_KEPT)
        _GLIBC.mallopt(_MMAP_THRESHOLD, _LARGEST_HEAP_BLOCK)


def release_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def bound_kernel_caches() -> None:
    """On a CPU, torch keeps a bfloat16 kernel for each of a thousand shapes: about a gigabyte."""
    for name in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(name, _CACHED_KERNELS)
