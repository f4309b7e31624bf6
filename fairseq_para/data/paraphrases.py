"""Draws a paraphrase for each training row, afresh each epoch."""

from collections.abc import Hashable, Iterable

import numpy as np

from fairseq_para.data.sentences import Sentences

NO_ROW = -1


def number_keys(keys: Iterable[Hashable | None]) -> np.ndarray:
    """Equal keys get equal numbers, and each None gets a number of its own."""
    first_rows: dict[Hashable, int] = {}
    numbers = (
        row if key is None else first_rows.setdefault(key, row) for row, key in enumerate(keys)
    )
    return np.fromiter(numbers, dtype=np.int64)


class Groups:
    """Picks for each row another of its group with a different wording, in time linear in rows.

    With the rows sorted by group and then wording, a row's candidates are its group's run less
    its own wording's run. So even one huge group needs no list of pairs.
    """

    def __init__(self, groups: np.ndarray, wordings: np.ndarray) -> None:
        keys = groups * (len(groups) + 1) + wordings
        self._order = np.argsort(keys, kind="stable")
        self._group_start, group_size = _runs(groups, self._order)
        self._own_start, self._own_size = _runs(keys, self._order)
        self.candidates = group_size - self._own_size

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """For each row, the row of its paraphrase or `NO_ROW`."""
        places = self._group_start + random.integers(np.maximum(self.candidates, 1))
        places += np.where(places >= self._own_start, self._own_size, 0)
        return np.where(self.candidates > 0, self._order.take(places, mode="clip"), NO_ROW)


def _runs(values: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    start = np.searchsorted(values[order], values, side="left")
    return start, np.searchsorted(values[order], values, side="right") - start


class Paraphrases:
    """A row's explicit paraphrase if it has one, or else another wording from its group."""

    def __init__(
        self, sources: Sentences, groups: Iterable[Hashable | None], explicit: Sentences | None
    ) -> None:
        self._sources, self._explicit = sources, explicit
        wordings = number_keys(" ".join(words) for words in sources)
        self._groups = Groups(number_keys(groups), wordings)
        self._drawn = np.full(len(sources), NO_ROW)
        self._is_explicit = np.zeros(len(sources), dtype=bool)
        if explicit is not None:
            self._is_explicit[:] = [
                p not in ([], x) for p, x in zip(explicit, sources, strict=True)
            ]

    def rows_covered(self) -> int:
        return int((self._is_explicit | (self._groups.candidates > 0)).sum())

    def redraw(self, random: np.random.Generator) -> None:
        self._drawn = self._groups.draw(random)

    def __getitem__(self, row: int) -> list[str]:
        """The words of the row's paraphrase: none if it has no paraphrase."""
        if self._explicit is not None and self._is_explicit[row]:
            return self._explicit[row]
        return [] if self._drawn[row] == NO_ROW else self._sources[self._drawn[row]]
