"""Notes and progress, which always go to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 60


def note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


@contextmanager
def counting(total: int | None, unit: str, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function that adds to the count: on a bar, or off a terminal in a note a minute."""
    with tqdm(total=total, initial=done, unit=unit, delay=2, leave=False, disable=None) as bar:
        last_note = time.monotonic()

        def advance(count: int) -> None:
            nonlocal done, last_note
            done += count
            bar.update(count)
            if bar.disable and time.monotonic() - last_note > SECONDS_BETWEEN_LINES:
                note(f"{done:,}{f' of {total:,}' if total else ''} {unit}s")
                last_note = time.monotonic()

        yield advance
