"""What `augment` kept and dropped, counted under names of the form "kind: detail"."""

from collections import Counter
from collections.abc import Mapping, Sequence

NEW = "new rows"
DUPLICATE = "a duplicate of another row"
_DROPPED, _SKIPPED = "attempts dropped", "rows not paraphrased"
_SHOWN = 3  # Of each slot's new values.
_FOR_ONE = {NEW: "new row", _DROPPED: "attempt dropped", _SKIPPED: "row not paraphrased"}


def dropped(reason: str) -> str:
    return f"{_DROPPED}: {reason}"


def skipped(reason: str) -> str:
    return f"{_SKIPPED}: {reason}"


def summary(rows: int, counts: Counter[str], values: Mapping[str, Sequence[str]]) -> str:
    lines = [f"{rows:,} row{'s' * (rows != 1)} read"]
    for kind in (NEW, _DROPPED, _SKIPPED):
        named = ((name.partition(": "), count) for name, count in counts.items() if count)
        details = sorted((-count, detail) for (its, _, detail), count in named if its == kind)
        if details or kind == NEW:
            total = -sum(count for count, _ in details)
            lines.append(f"{total:,} {_FOR_ONE[kind] if total == 1 else kind}")
            lines += [f"{-count:>9,}  {detail}" for count, detail in details]
    if values:
        lines.append(f"{sum(map(len, values.values())):,} new values")
        lines += [f"{len(x):>9,}  {slot}: {', '.join(x[:_SHOWN])}" for slot, x in values.items()]
    return "\n".join(lines)
