"""Progress of fairseq-train, read from its log as it runs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from fairseq_para.progress import SECONDS_BETWEEN_LINES, note
from fairseq_para.training.logs import parse_statistics

_SHOWN = ["loss", "valid_loss", "valid_exact_match", "valid_bleu", "valid_ibleu"]
_SHOWN += ["reward", "valid_reward", "valid_confirmed"]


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
            overdue = bar.disable and time.monotonic() - last_note > SECONDS_BETWEEN_LINES
            if overdue or "valid_loss" in statistics:
                note(f"update {done:,} of {updates:,}: {', '.join(shown).replace('_', ' ')}")
                last_note = time.monotonic()

        yield show
