"""How our commands use memory: fast in training, and flat while they stream."""

import ctypes
import os
import platform
from typing import Any

_GLIBC: Any = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_CACHED_KERNELS = "64"


def reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the system, which must then zero it for the next."""
    if _GLIBC:
        _GLIBC.mallopt(_TRIM_THRESHOLD, 2**30)
        _GLIBC.mallopt(_MMAP_THRESHOLD, 2**25)


def release_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def bound_kernel_caches() -> None:
    """On a CPU, torch keeps a bfloat16 kernel for each of a thousand shapes: about a gigabyte."""
    for name in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(name, _CACHED_KERNELS)
