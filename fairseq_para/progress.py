"""Notes and progress, which always go to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

from fairseq_para.memory import release_freed_memory

SECONDS_BETWEEN_LINES = 60  # A log shows that the run is alive, and stays short enough to read.
_SECONDS_BEFORE_BAR = 2  # Quick work shows none.

Item = TypeVar("Item")


def note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


@contextmanager
def counting(total: int | None, unit: str, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function that adds to the count: on a bar, or off a terminal in a note a minute."""
    with tqdm(
        total=total, initial=done, unit=unit, delay=_SECONDS_BEFORE_BAR, leave=False, disable=None
    ) as bar:
        last_note = time.monotonic()

        def advance(count: int) -> None:
            nonlocal done, last_note
            done += count
            bar.update(count)
            if bar.disable and time.monotonic() - last_note > SECONDS_BETWEEN_LINES:
                note(f"{done:,}{f' of {total:,}' if total else ''} {unit}s")
                last_note = time.monotonic()

        yield advance


def counted_chunks(
    items: Iterator[Item], size: int, total: int | None, unit: str, done: int = 0
) -> Iterator[list[Item]]:
    """Full chunks however slowly the items come, so that a resumed run makes the same batches."""
    with counting(total, unit, done) as advance:
        while chunk := list(islice(items, size)):
            yield chunk
            advance(len(chunk))
            release_freed_memory()
