"""Krippendorff's α: 1 − observed disagreement / expected disagreement."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)


def nominal(first: object, second: object) -> float:
    return float(first != second)


def interval(first: float, second: float) -> float:
    return (first - second) ** 2


def krippendorff_alpha(
    items: Sequence[Sequence[Value]], distance: Callable[[Value, Value], float]
) -> float | None:
    """Each item lists the values that it was given. None if nothing varies or can be paired."""
    paired = [Counter(values) for values in items if len(values) > 1]
    everything: Counter[Value] = sum(paired, Counter())

    def disagreement(values: Counter[Value]) -> float:
        pairs = (values[a] * values[b] * distance(a, b) for a in values for b in values)
        return sum(pairs) / (values.total() - 1)

    expected = disagreement(everything)
    return 1 - sum(map(disagreement, paired)) / expected if expected else None
