"""Notes and progress, which always go to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from fairseq_para.workflows.logs import parse_statistics

_SHOWN = ["loss", "valid_loss", "valid_exact_match", "valid_bleu", "valid_ibleu"]
_SHOWN += ["reward", "valid_reward", "valid_confirmed"]
_SECONDS_BETWEEN_LINES = 60


def note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


@contextmanager
def training_progress(updates: int) -> Iterator[Callable[[str], None]]:
    """Yields a reader of fairseq-train's lines. It notes each validation, and between them moves
    a bar on a terminal or notes the loss once a minute elsewhere."""
    with tqdm(total=updates, unit="update", leave=False, disable=None) as bar:
        last_note = time.monotonic()

        def show(line: str) -> None:
            nonlocal last_note
            statistics = parse_statistics(line)
            shown = [f"{key} {statistics[key]:g}" for key in _SHOWN if key in statistics]
            if not shown:
                return
            done = int(statistics["updates"])
            bar.update(done - bar.n)
            overdue = bar.disable and time.monotonic() - last_note > _SECONDS_BETWEEN_LINES
            if overdue or "valid_loss" in statistics:
                note(f"update {done:,} of {updates:,}: {', '.join(shown).replace('_', ' ')}")
                last_note = time.monotonic()

        yield show


@contextmanager
def counting(total: int | None, unit: str, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function that adds to the count: on a bar, or off a terminal in a note a minute."""
    with tqdm(total=total, initial=done, unit=unit, delay=2, leave=False, disable=None) as bar:
        last_note = time.monotonic()

        def advance(count: int) -> None:
            nonlocal done, last_note
            done += count
            bar.update(count)
            if bar.disable and time.monotonic() - last_note > _SECONDS_BETWEEN_LINES:
                note(f"{done:,}{f' of {total:,}' if total else ''} {unit}s")
                last_note = time.monotonic()

        yield advance
