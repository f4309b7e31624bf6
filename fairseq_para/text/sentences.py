"""Splits running text into words and punctuation, and joins it again in a source's style.

The capital that opens a sentence and the full stop that ends it say nothing about its content. A
model never sees them, so corpora that differ in them train it alike.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

JOINER = "￭"  # Marks the side on which a punctuation mark touches its word.
_PARTS = re.compile(r"(\W*)(.*?)(['’]s)?(\W*)")
_LONGEST_SPLIT_WORD = 200  # That pattern takes time quadratic in a word's length.
FULL_STOP = re.compile(r"(?<=\S) ?\.$")


def tokenise(text: str, ranks: Mapping[str, int]) -> list[str]:
    """`ranks` numbers a vocabulary's words, commonest first. It tells `The` from `Tom`."""
    tokens = _split(text)
    if tokens and _has_opening_capital(tokens[0]):
        tokens[0] = min(tokens[0], tokens[0].lower(), key=lambda form: ranks.get(form, math.inf))
    return tokens


def detokenise(tokens: Sequence[str], like: str) -> str:
    """Text with the opening capital and the full stop that the sentence `like` has."""
    if not tokens:
        return ""
    first = tokens[0].capitalize() if like[:1].isupper() and tokens[0].islower() else tokens[0]
    stop = FULL_STOP.search(like)
    return re.sub(f" ?{JOINER} ?", "", " ".join([first, *tokens[1:]])) + (stop[0] if stop else "")


def letters(text: str) -> str:
    """What two texts share if they differ only in case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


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
