"""The codec of an LSTM paraphraser: words and punctuation, joined again in a source's style.

The capital that opens a sentence and the full stop that ends it say nothing about its content. A
model never sees them, so corpora that differ in them train it alike.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from fairseq_para.codec.interface import Codec
from fairseq_para.text.source import Source, Tokens
from fairseq_para.text.style import FULL_STOP, with_full_stop, with_opening_capital

JOINER = "￭"  # Marks the side on which a punctuation mark touches its word.
_PARTS = re.compile(r"(\W*)(.*?)(['’]s)?(\W*)")
_LONGEST_SPLIT_WORD = 200  # That pattern takes time quadratic in a word's length.


@dataclass(frozen=True)
class SentenceCodec(Codec):
    words: list[str]  # A vocabulary, commonest first. It tells `The` from `Tom`.

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {word: rank for rank, word in enumerate(self.words)}

    def encode_source(self, text: str) -> Source:
        tokens = _split(text)
        if tokens and _has_opening_capital(first := tokens[0]):
            tokens[0] = min(first, first.lower(), key=lambda form: self._ranks.get(form, math.inf))
        return Source(tokens, text)

    def decode(self, source: Source, tokens: Tokens) -> str:
        """The tokens say how they are spaced, so only the sentence's two ends need its style."""
        text = with_opening_capital(" ".join(tokens), like=source.text)
        return with_full_stop(re.sub(f" ?{JOINER} ?", "", text), like=source.text)


def count_tokens(lines: Iterable[str]) -> Counter[str]:
    """A sentence's first word counts in the form that is commoner inside sentences."""
    inner: Counter[str] = Counter()
    opening: Counter[str] = Counter()
    for tokens in map(_split, lines):
        opening.update(tokens[:1])
        inner.update(tokens[1:])
    counts = inner.copy()
    for word, count in opening.items():
        is_lowered = _has_opening_capital(word) and inner[word.lower()] >= inner[word]
        counts[word.lower() if is_lowered else word] += count
    return counts


def _split(text: str) -> list[str]:
    words = FULL_STOP.sub("", text.strip().replace(JOINER, "")).split()
    return [token for word in words for token in _split_word(word)]


def _split_word(word: str) -> list[str]:
    if word.isalnum() or len(word) > _LONGEST_SPLIT_WORD:
        return [word]
    found = _PARTS.fullmatch(word)
    if not found or not found[2]:
        return [word]
    before, core, possessive, after = found.groups()
    following = [possessive, *after] if possessive else after
    return [*(mark + JOINER for mark in before), core, *(JOINER + mark for mark in following)]


def _has_opening_capital(token: str) -> bool:
    return token.lower().capitalize() == token
