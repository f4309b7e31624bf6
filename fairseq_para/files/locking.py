"""Keeps two commands from writing the same output, where the disk has locks."""

import errno
import fcntl
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from fairseq_para.errors import InputError
from fairseq_para.files.reading import note_once

# Lustre mounted without `flock` gives the first, and NFS without its lock service the second.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Holds the file against every other process. It is there only while it is held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        try:
            _lock(file, path.parent)
            # Its last holder may have removed it since it was opened here.
            is_held = os.path.samestat(os.fstat(file.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            is_held = False
        if not is_held:
            raise InputError(f"{refusal}; wait for it")
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def open_database(path: Path, **options: Any) -> sqlite3.Connection:
    """SQLite fails on a disk without locks, unless it is told to take none."""
    has_locks = True
    # SQLite has its own message for a folder that is missing or cannot be written.
    with suppress(OSError), tempfile.TemporaryFile(dir=path.parent) as probe:
        has_locks = _lock(probe, path.parent)
    if has_locks:
        return sqlite3.connect(path, **options)
    return sqlite3.connect(f"{path.absolute().as_uri()}?nolock=1", uri=True, **options)


def _lock(file: IO[bytes], folder: Path) -> bool:
    """False on a disk without locks. A marker file is no substitute: a job that the scheduler
    kills would leave it behind, and its next start would be refused."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        note_once(f"warning: the disk of {folder} has no locks; run one command at a time in it")
        return False
    return True
