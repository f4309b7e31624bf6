"""Feeds a command that answers line by line, with progress and in bounded memory."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import TypeVar

from fairseq_para.files.reading import STANDARD_INPUT
from fairseq_para.memory import release_freed_memory
from fairseq_para.progress import counting

Item = TypeVar("Item")
# The first lines tell a pipe's format. Later ones gather while the batch before is worked on.
_FIRST_PATIENCE_SECONDS, _PATIENCE_SECONDS = 0.05, 0.001


def count_lines(path: Path, read: Callable[[Path], Iterable[object]]) -> int | None:
    """Reads a file through, so that a bad line is refused before any output. None for a pipe."""
    is_file = path != STANDARD_INPUT and path.is_file()
    return sum(1 for _ in read(path)) if is_file else None


def chunks(
    path: Path, items: Iterator[Item], total: int | None, size: int, done: int = 0
) -> Iterator[list[Item]]:
    """`batches`, with progress unless somebody is typing."""
    if path == STANDARD_INPUT and sys.stdin.isatty():
        yield from batches(path, items, size)
        return
    with counting(total, "line", done) as advance:
        for chunk in batches(path, items, size):
            yield chunk
            advance(len(chunk))
            release_freed_memory()


def batches(path: Path, items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    """A file gives `size` items at a time. A pipe gives fewer rather than keep one waiting."""
    if (Path("/dev/stdin") if path == STANDARD_INPUT else path).is_file():
        yield from iter(lambda: list(islice(items, size)), [])
        return
    arrived: Queue[Item | Exception] = Queue(size)
    Thread(target=_forward, args=(items, arrived), daemon=True).start()
    for patience in chain([_FIRST_PATIENCE_SECONDS], repeat(_PATIENCE_SECONDS)):
        batch, deadline = [arrived.get()], time.monotonic() + patience
        with suppress(Empty):
            while len(batch) < size and not isinstance(batch[-1], Exception):
                batch.append(arrived.get(timeout=max(0, deadline - time.monotonic())))
        if ready := [item for item in batch if not isinstance(item, Exception)]:
            yield ready
        if isinstance(batch[-1], StopIteration):
            return
        if isinstance(batch[-1], Exception):
            raise batch[-1]


def _forward(items: Iterator[Item], arrived: Queue[Item | Exception]) -> None:
    try:
        while True:
            arrived.put(next(items))
    except Exception as ending:
        arrived.put(ending)
