"""Draws a paraphrase for each training row, afresh each epoch."""

from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np

from fairseq_para.data.row_cache import RowCache
from fairseq_para.data.token_rows import TokenRows
from fairseq_para.text.names import Frame, Masked, fill, frame_of, mask

NO_ROW = -1
LOST = "<unk>"  # In a data-bin of another task. Targets that hold it may only look alike.


def number_keys(keys: Iterable[str | None]) -> np.ndarray:
    """Equal keys get equal numbers, and each None gets a number of its own."""
    # A 64-bit hash stands for each key, so that no text of the corpus is held in memory.
    hashes = (hash(f"\n{row}" if key is None else key) for row, key in enumerate(keys))
    return _first_rows(np.fromiter(hashes, dtype=np.int64))


def _first_rows(values: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first[inverse]


class Groups:
    """Picks for each row another of its group with a different wording, in time linear in rows.

    With the rows sorted by group and then wording, a row's candidates are its group's run less
    its own wording's run. So even one huge group needs no list of pairs.
    """

    def __init__(self, groups: np.ndarray, wordings: np.ndarray) -> None:
        keys = groups * (len(groups) + 1) + wordings
        self._order = np.argsort(keys, kind="stable")
        self._group_start, group_size = runs(groups, self._order)
        self._own_start, self._own_size = runs(keys, self._order)
        self.candidates = group_size - self._own_size

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """For each row, the row of its paraphrase or `NO_ROW`."""
        places = self._group_start + random.integers(np.maximum(self.candidates, 1))
        places += np.where(places >= self._own_start, self._own_size, 0)
        return np.where(self.candidates > 0, self._order.take(places, mode="clip"), NO_ROW)


def runs(values: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value, where its equals start in the sorted `order`, and how many they are."""
    start = np.searchsorted(values[order], values, side="left")
    return start, np.searchsorted(values[order], values, side="right") - start


class Renaming:
    """Numbers the rows' frames, and puts the names of one row into the source of another."""

    def __init__(self, sources: TokenRows, targets: TokenRows, keywords: Container[str]) -> None:
        self._sources, self._targets, self._keywords = sources, targets, keywords
        self._masked = RowCache(self._mask)
        self.wordings = np.zeros(len(sources), dtype=np.int64)
        self.frames = number_keys(self._frames_while_hashing_wordings())
        self.wordings = _first_rows(self.wordings)

    def _frames_while_hashing_wordings(self) -> Iterator[str | None]:
        for row, source in enumerate(self._sources):
            frame = self._masked(row).frame
            self.wordings[row] = hash(repr(self.wording(row)))
            # Targets that are nothing but names say nothing of what their sources mean.
            has_words = any(isinstance(part, str) for part in frame)
            yield repr(frame) if source and has_words and LOST not in frame else None

    def _mask(self, row: int) -> Masked:
        return mask(self._sources[row], self._targets[row], self._keywords)

    def wording(self, row: int) -> Frame:
        """The row's source, with a number in place of each name."""
        return frame_of(self._sources[row], self._masked(row).names)

    def source(self, row: int, named_as: int) -> list[str]:
        """Unchanged unless the two rows are different wordings of one frame."""
        words = self._sources[row]
        if (
            self.frames[row] != self.frames[named_as]
            or self.wordings[row] == self.wordings[named_as]
        ):
            return words
        return fill(self.wording(row), self._masked(named_as).names)


class ParaphraseDraws:
    """A row's explicit paraphrase if it has one, or else another wording from its group.

    With a `renaming`, a drawn wording gets the row's names, and unless the groups are `fixed`, a
    row draws from the rows of its frame where that gives it more choice.
    """

    def __init__(
        self,
        sources: TokenRows,
        groups: Iterable[str | None],
        explicit: TokenRows | None,
        renaming: Renaming | None = None,
        fixed: bool = False,
    ) -> None:
        self._sources, self._explicit, self._renaming = sources, explicit, renaming
        wordings = number_keys(" ".join(words) for words in sources)
        numbers = [number_keys(groups)]
        self._groupings = [Groups(numbers[0], wordings)]
        if renaming and not fixed:
            numbers.append(renaming.frames)
            self._groupings.append(Groups(renaming.frames, renaming.wordings))
        # Rows mean the same if they agree in any column.
        self.meanings = np.stack([*numbers, wordings], axis=1)
        self.wordings = renaming.wordings if renaming else wordings
        self._candidates = np.stack([grouping.candidates for grouping in self._groupings])
        self._drawn = np.full(len(sources), NO_ROW)
        self._is_explicit = np.zeros(len(sources), dtype=bool)
        if explicit is not None:
            self._is_explicit[:] = [
                p not in ([], x) for p, x in zip(explicit, sources, strict=True)
            ]

    def wording(self, row: int) -> Sequence[str | int]:
        return self._renaming.wording(row) if self._renaming else self._sources[row]

    def rows_covered(self) -> int:
        return int((self._is_explicit | self._candidates.any(0)).sum())

    def redraw(self, random: np.random.Generator) -> None:
        draws = [grouping.draw(random) for grouping in self._groupings]
        self._drawn = np.choose(self._candidates.argmax(0), draws)

    def __getitem__(self, row: int) -> list[str]:
        """The words of the row's paraphrase: none if it has no paraphrase."""
        if self._renaming and not self._is_explicit[row] and self._drawn[row] != NO_ROW:
            return self._renaming.source(self._drawn[row], named_as=row)
        return self.as_stored(row)

    def as_stored(self, row: int) -> list[str]:
        """The same wording with its own names."""
        if self._explicit is not None and self._is_explicit[row]:
            return self._explicit[row]
        return [] if self._drawn[row] == NO_ROW else self._sources[self._drawn[row]]
