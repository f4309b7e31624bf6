"""Lossless shortening of targets: words that always come together become one token, a *phrase*.

Two neighbours are joined where one always brings the other, at least `MIN_COUNT` times in the
distinct training targets. That is repeated until nothing qualifies. It knows no notation.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

MIN_COUNT = 5  # Fewer meetings of two words may be chance.
# Boilerplate such as "call" also stands in a few sources by chance, which does not make it copied.
CHANCE_SHARE = 0.02
MAX_SAMPLE_WORDS = 200_000  # Boilerplate shows early, and each round reads the whole sample.
JOINER = "\t"  # No word holds white space, so a phrase cannot be mistaken for one.

Pair = tuple[str, str]


def learn_phrases(rows: Iterable[tuple[Sequence[str], Sequence[str]]]) -> list[str]:
    """The phrases of (source words, target words) rows. None holds a word that rows copy."""
    written: Counter[str] = Counter()
    in_source: Counter[str] = Counter()
    distinct: dict[tuple[str, ...], None] = {}
    room = MAX_SAMPLE_WORDS
    for source, target in rows:
        written.update(set(target))
        in_source.update(set(source).intersection(target))
        if room > 0 and tuple(target) not in distinct:
            distinct[tuple(target)] = None
            room -= len(target)
    copied = {word for word, count in in_source.items() if count > CHANCE_SHARE * written[word]}
    targets: list[Sequence[str]] = list(distinct)
    while pairs := _pairs_to_join(targets, copied):
        targets = [_join(target, pairs) for target in targets]
    return sorted({token for target in targets for token in target if JOINER in token})


def _pairs_to_join(targets: Sequence[Sequence[str]], copied: set[str]) -> set[Pair]:
    """The commonest pairs that qualify and share no token, so that all can be joined at once."""
    tokens = Counter(token for target in targets for token in target)
    pairs = Counter(pair for target in targets for pair in pairwise(target))
    qualified = [
        (-count, pair)
        for pair, count in pairs.items()
        if count >= MIN_COUNT and count in (tokens[pair[0]], tokens[pair[1]])
        if copied.isdisjoint(pair)
    ]
    chosen: set[Pair] = set()
    firsts: set[str] = set()
    seconds: set[str] = set()
    for _, (first, second) in sorted(qualified):
        if first not in seconds and second not in firsts:
            chosen.add((first, second))
            firsts.add(first)
            seconds.add(second)
    return chosen


def _join(target: Sequence[str], pairs: set[Pair]) -> list[str]:
    joined: list[str] = []
    for token in target:
        if joined and (joined[-1], token) in pairs:
            joined[-1] += JOINER + token
        else:
            joined.append(token)
    return joined


def words_of(token: str) -> list[str]:
    return token.removesuffix(JOINER).split(JOINER)


class _Node(dict[str, "_Node"]):
    phrase = ""


class Shortener:
    """Rewrites a target with the longest phrase that fits at each point."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._trie = _Node()
        for phrase in phrases:
            node = self._trie
            for word in words_of(phrase):
                node = node.setdefault(word, _Node())
            node.phrase = phrase

    def __call__(self, words: Sequence[str]) -> list[str]:
        tokens = []
        start = 0
        while start < len(words):
            token, start = self._longest_match(words, start)
            tokens.append(token)
        return tokens

    def _longest_match(self, words: Sequence[str], start: int) -> tuple[str, int]:
        match = words[start], start + 1
        node = self._trie
        for position in range(start, len(words)):
            if words[position] not in node:
                break
            node = node[words[position]]
            if node.phrase:
                match = node.phrase, position + 1
        return match
