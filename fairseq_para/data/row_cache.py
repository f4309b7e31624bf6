"""Keeps what was worked out for a corpus's first rows, so that a small one is read only once."""

from collections.abc import Callable
from typing import Generic, TypeVar

MAX_ROWS = 20_000

T = TypeVar("T")


class RowCache(Generic[T]):
    def __init__(self, compute: Callable[[int], T]) -> None:
        self._compute = compute
        self._known: dict[int, T] = {}

    def __call__(self, row: int) -> T:
        if row >= MAX_ROWS:
            return self._compute(row)
        if row not in self._known:
            self._known[row] = self._compute(row)
        return self._known[row]
