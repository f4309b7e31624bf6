"""How much a wording is like those of the training rows, by a bigram language model.

A parser is sure of itself on a request for something that it has never heard of, because it can put
the strange words into a slot. What is left around the slots is then no wording that it knows.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from fairseq_para.text.hiding import hidden

_EDGE = ""  # Before the first word and after the last.
_UNSEEN_COUNT = 0.3


def count_bigrams(wordings: Iterable[Sequence[str]]) -> dict[str, dict[str, int]]:
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for wording in wordings:
        for first, second in _pairs(wording):
            following[first][second] += 1
    return {word: dict(counts) for word, counts in following.items()}


def hidden_bigrams(bigrams: Mapping[str, Mapping[str, int]]) -> dict[str, dict[str, int]]:
    """Format 3 stored the words themselves."""
    return {hidden(x): {hidden(y): n for y, n in its.items()} for x, its in bigrams.items()}


def _pairs(wording: Sequence[str]) -> Iterable[tuple[str, str]]:
    return pairwise(map(hidden, [_EDGE, *wording, _EDGE]))


class Familiarity:
    def __init__(self, bigrams: Mapping[str, Mapping[str, int]]) -> None:
        self._bigrams = bigrams
        self._counts = {word: sum(following.values()) for word, following in bigrams.items()}
        self._total = sum(self._counts.values()) + _UNSEEN_COUNT * (len(bigrams) + 1)

    def __call__(self, wording: Sequence[str]) -> float:
        """The mean log-probability of a word, in nats."""
        return fmean(math.log(self._chance(*pair)) for pair in _pairs(wording))

    def knows(self, word: str) -> bool:
        return hidden(word) in self._bigrams

    def _chance(self, first: str, second: str) -> float:
        """With Witten and Bell's interpolation."""
        alone = (self._counts.get(second, 0) + _UNSEEN_COUNT) / self._total
        if not (following := self._bigrams.get(first)):
            return alone
        kinds = len(following)
        return (following.get(second, 0) + kinds * alone) / (self._counts[first] + kinds)
