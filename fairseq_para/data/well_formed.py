"""Keeps a search to the outputs that a learned `Structure` allows."""

from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.text.interface import Tokens
from fairseq_para.text.spans import written_items
from fairseq_para.text.structure import (
    CLOSERS,
    END,
    NAME,
    NUMBER,
    START,
    State,
    Structure,
    without_keys,
)
from fairseq_para.text.tokens import is_number

# What a hypothesis pays where no well-formed way on is left, as at a length limit. Any that is
# well-formed then beats it, and a search in which none is still has an answer.
DEAD_END = -1000.0
_CACHED_STATES = 2**14
_PAIRED = {**CLOSERS, '"': '"'}  # A single quote may be an apostrophe.


class _Allowed(NamedTuple):
    written: np.ndarray  # (vocabulary,)
    closing: np.ndarray  # Those of them that close a group, or end the output.
    any_name: bool
    any_number: bool

    def ids(self) -> list[int]:
        return np.flatnonzero(np.append(self.written, [self.any_name, self.any_number])).tolist()


class WellFormed:
    """For a model that copies spans. One is shared by all of its searches, and so is its cache."""

    def __init__(self, structure: Structure, dictionary: Dictionary) -> None:
        self._structure, self._size, self._eos = structure, len(dictionary), dictionary.eos()
        items = [written_items(token) for token in dictionary.symbols[dictionary.nspecial :]]
        self._items = {self._eos: [END], **dict(enumerate(items, dictionary.nspecial))}
        self._items |= {self._size: [NAME], self._size + 1: [NUMBER]}
        self._after = lru_cache(_CACHED_STATES)(self._state_after)
        self._allowed = lru_cache(_CACHED_STATES)(self._mask_at)

    def restrict(
        self, lprobs: Tensor, previous: Tensor, sources: Sequence[Tokens], late: Container[int] = ()
    ) -> None:
        """`lprobs` is (hypotheses, width), and `previous` and `sources` are theirs. The rows that
        are `late` are near their length limit, and close what they can."""
        allowed, closing = np.ones(lprobs.shape, dtype=bool), np.zeros(lprobs.shape, dtype=bool)
        for row, (ids, source) in enumerate(zip(previous[:, 1:].tolist(), sources, strict=True)):
            state, start = self._read(ids)
            if state is None:
                continue
            found, size = self._allowed(state), self._size
            allowed[row, :size], allowed[row, size:] = found.written, found.any_name
            closing[row, :size] = found.closing
            if row in late and start is None and found.closing.any():
                allowed[row] = closing[row]
            elif found.any_number and not found.any_name:
                allowed[row, [size + place for place in _number_places(source, start)]] = True
            elif start is not None and state[-1].opener in self._structure.quotes:
                allowed[row, [size + end for end in _ends_that_split_a_pair(source, start)]] = False
        scores = lprobs.cpu().numpy()
        is_possible = scores > -np.inf
        # A model that has lost count of its brackets wants to end, and must be led to close them.
        np.maximum(scores, scores[:, self._eos, None], out=scores, where=closing & is_possible)
        has_a_way_on = (allowed & is_possible).any(-1, keepdims=True)
        kept = np.where(has_a_way_on, np.where(allowed, scores, -np.inf), scores + DEAD_END)
        lprobs.copy_(torch.from_numpy(kept))

    def _read(self, ids: list[int]) -> tuple[State | None, int | None]:
        """The state after the last whole token or name, and where an unfinished name starts."""
        state, start = START, None
        for index in ids:
            if index >= self._size and start is None:
                start = index - self._size
                continue
            # A number may stand wherever a name may, and has the same effect.
            following = self._after(state, index if start is None else self._size + 1)
            if following is None:
                return None, None
            state, start = following, None
        return state, start

    def _state_after(self, state: State, index: int) -> State | None:
        return self._structure.advance(state, self._items[index]) if index in self._items else None

    def _mask_at(self, state: State) -> _Allowed:
        # Most new states differ from a known one only in their keys, which leaves few ids to try.
        looser = without_keys(state)
        tried = [*self._items] if looser == state else self._allowed(looser).ids()
        depths = np.zeros(self._size + 2, dtype=int)
        depths[tried] = [len(self._state_after(state, x) or ()) for x in tried]
        written = depths[:-2] > 0
        depths[self._eos] = 0
        return _Allowed(written, written & (depths[:-2] < len(state)), *(depths[-2:] > 0))


def _number_places(source: Tokens, start: int | None) -> set[int]:
    """Where a number starts, or given its `start`, where it ends. A sign may be a token too."""
    spans = ((x, x + size) for x in range(len(source)) for size in (1, 2))
    numbers = [(x, end) for x, end in spans if end <= len(source) and is_number(source[x:end])]
    return {x if start is None else end - 1 for x, end in numbers if start in (None, x)}


def _ends_that_split_a_pair(source: Tokens, start: int) -> set[int]:
    """A quoted name holds both of two brackets or quotation marks, or neither."""
    opened: list[int] = []
    ends: set[int] = set()
    for place, token in enumerate(source):
        if opened and token == _PAIRED[source[opened[-1]]]:
            first = opened.pop()
            if place >= start and not _are_inches(source, first, place):
                ends.update(range(first, place) if first >= start else range(place, len(source)))
        elif token in _PAIRED:
            opened.append(place)
    return ends


def _are_inches(source: Tokens, *places: int) -> bool:
    """As in `12" and 14" pizzas`, where the two marks are no pair."""
    return all(source[x] == '"' and is_number(source[:x][-1:]) for x in places)
