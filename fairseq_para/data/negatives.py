"""Draws a hard negative for each training row: a similar wording that has another meaning."""

import math
from collections.abc import Callable, Hashable, Iterable

import numpy as np
from scipy import sparse

from fairseq_para.data.paraphrases import NO_ROW, runs

NEAREST = 5
_COMPARED = 2000  # Wordings are compared within sets of this many, so that time is linear.


class HardNegatives:
    """`wordings` has for each row the first row that is worded like it, and `words` gives a row's
    words. Rows mean the same if they agree in any column of `meanings`."""

    def __init__(
        self, wordings: np.ndarray, meanings: np.ndarray, words: Callable[[int], Iterable[Hashable]]
    ) -> None:
        distinct, self._wording_of = np.unique(wordings, return_inverse=True)
        self._nearest = np.full((len(distinct), NEAREST), NO_ROW)
        sets = math.ceil(len(distinct) / _COMPARED)
        for first in range(sets):
            rows = distinct[first::sets]
            found = _nearest([{*words(row)} for row in rows], meanings[rows])
            self._nearest[first::sets, : found.shape[1]] = np.where(found < 0, NO_ROW, rows[found])
        self._order = np.argsort(wordings, kind="stable")
        self._start, self._size = runs(wordings, self._order)
        self._drawn = np.full(len(wordings), NO_ROW)

    def redraw(self, random: np.random.Generator) -> None:
        nearest = self._nearest[self._wording_of]
        places = random.integers(np.maximum((nearest != NO_ROW).sum(1), 1))
        first = nearest[np.arange(len(nearest)), places]
        # Any row with that wording, so that its names vary.
        rows = self._order[self._start[first] + random.integers(self._size[first])]
        self._drawn = np.where(first == NO_ROW, NO_ROW, rows)

    def of(self, rows: Iterable[int]) -> list[int]:
        return [int(self._drawn[row]) for row in rows if self._drawn[row] != NO_ROW]


def _nearest(bags: list[set[Hashable]], meanings: np.ndarray) -> np.ndarray:
    """For each bag, those of other meanings with the highest Jaccard index, and then -1."""
    numbers: dict[Hashable, int] = {}
    columns = [numbers.setdefault(word, len(numbers)) for bag in bags for word in bag]
    sizes = np.array([*map(len, bags)])
    has_word = sparse.csr_array((np.ones(len(columns)), columns, np.r_[0, sizes.cumsum()]))
    shared = (has_word @ has_word.T).toarray()
    likeness = shared / np.maximum(sizes[:, None] + sizes - shared, 1)
    likeness[(meanings[:, None] == meanings).any(-1)] = 0
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :NEAREST]
    return np.where(np.take_along_axis(likeness, nearest, 1) > 0, nearest, -1)
