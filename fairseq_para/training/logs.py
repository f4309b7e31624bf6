"""Reads the statistics that fairseq-train logs."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from fairseq_para.files.reading import read_lines

_STATISTICS = re.compile(r"\| (?:train|train_inner|valid) \| (\{.*\})$")


def parse_statistics(line: str) -> dict[str, float]:
    """The numbers on one line of `--log-format json`, with the update count as "updates"."""
    found = _STATISTICS.search(line)
    try:
        logged = json.loads(found[1]) if found else {}
        numbers = {
            key: float(value) for key, value in logged.items() if value not in (None, "None")
        }
        updates = [int(value) for key, value in numbers.items() if key.endswith("num_updates")]
    except (ValueError, TypeError, OverflowError, RecursionError):
        return {}  # A run that was killed may leave half a line, which the next run adds to.
    return numbers | {"updates": updates[0]} if updates else {}


def learning_curves(lines: Iterable[str]) -> dict[str, dict[int, float]]:
    """Each logged figure by update. Updates that a resumed run repeats count once."""
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for statistics in map(parse_statistics, lines):
        for key, value in statistics.items():
            curves[key][int(statistics["updates"])] = value
    return dict(curves)


def logged_curves(log: Path) -> dict[str, dict[int, float]]:
    """Empty if the log is gone, as in a folder that was copied without it."""
    return learning_curves(read_lines(log) if log.exists() else ())
