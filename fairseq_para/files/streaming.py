"""Feeds a command that answers line by line, with progress and in bounded memory."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from fairseq_para.files.reading import STANDARD_INPUT
from fairseq_para.memory import release_freed_memory
from fairseq_para.progress import counting

Item = TypeVar("Item")


def count_lines(path: Path, read: Callable[[Path], Iterable[object]]) -> int | None:
    """Reads a file through, so that a bad line is refused before any output. None for a pipe."""
    is_file = path != STANDARD_INPUT and path.is_file()
    return sum(1 for _ in read(path)) if is_file else None


def chunks(
    path: Path, items: Iterator[Item], total: int | None, size: int, done: int = 0
) -> Iterator[list[Item]]:
    """What is typed at a terminal comes line by line."""
    if path == STANDARD_INPUT and sys.stdin.isatty():
        yield from ([item] for item in items)
        return
    with counting(total, "line", done) as advance:
        while chunk := list(islice(items, size)):
            yield chunk
            advance(len(chunk))
            release_freed_memory()
