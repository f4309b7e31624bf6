"""Which ids may come next in an output, by the `Structure` that training showed."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fairseq_para.codec.phrases import words_of
from fairseq_para.codec.spans import items_of
from fairseq_para.codec.structure import END, START, VALUE, State, Structure, without_keys

# fairseq pads a dictionary with made-up words, to which label smoothing gives some probability.
NOT_A_WORD = re.compile(r"<s>|<pad>|madeupword\d{4}|<relation \w+>")
END_SYMBOL = "</s>"
_CACHED_STATES = 2**14


class Allowed(NamedTuple):
    """Both are (symbols + 1,), and the last entry is for all pointers."""

    ids: np.ndarray
    closing: np.ndarray  # Those of them that close a group.


class WellFormed:
    """One is shared by all the searches of a model, and so is its cache."""

    def __init__(self, symbols: Sequence[str], structure: Structure | None) -> None:
        self._structure, self.size, self.end = structure, len(symbols), symbols.index(END_SYMBOL)
        words = (
            x for x in enumerate(symbols) if not NOT_A_WORD.fullmatch(x[1]) and x[1] != "<unk>"
        )
        self._items = {index: items_of(symbol) for index, symbol in words}
        self._items |= {self.end: [END], self.size: [VALUE]}
        self.sizes = np.array([*(len(words_of(symbol)) for symbol in symbols), 1])  # In tokens.
        self.sizes[self.end], self.longest = 0, int(self.sizes.max())
        self.after = lru_cache(_CACHED_STATES)(self._after)
        self.allowed = lru_cache(_CACHED_STATES)(self._allowed)

    def _after(self, state: State, index: int) -> State | None:
        """The id `size` stands for a whole value."""
        return self._structure.advance(state, self._items[index]) if self._structure else START

    def _allowed(self, state: State) -> Allowed:
        # Most new states differ from a known one only in their keys, which leaves few ids to try.
        looser = without_keys(state)
        tried = (
            [*self._items] if looser == state else self.allowed(looser).ids.nonzero()[0].tolist()
        )
        depths = np.zeros(self.size + 1, dtype=int)
        depths[tried] = [len(self.after(state, index) or ()) for index in tried]
        return Allowed(depths > 0, (depths > 0) & (depths < len(state)))
