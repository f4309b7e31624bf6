"""Lossless shortening of targets: words that always come together become one token, a *phrase*.

Two neighbours are joined where one always brings the other, at least `MIN_COUNT` times in the
distinct training targets. That is repeated until nothing qualifies. It knows no notation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from fairseq_para.values.alignment import Aligned, Part

MIN_COUNT = 5  # Fewer meetings of two words may be chance.
# Boilerplate such as "call" also stands in a few sources by chance, which does not make it copied.
CHANCE_SHARE = 0.02
MAX_SAMPLE_WORDS = 200_000  # Boilerplate shows early, and each round reads the whole sample.
JOINER = "\t"  # No word holds white space, so a phrase cannot be mistaken for one.

Pair = tuple[str, str]


def learn_phrases(rows: Iterable[Aligned]) -> list[str]:
    """None holds a word that rows copy."""
    written: Counter[str] = Counter()
    in_source: Counter[str] = Counter()
    distinct: dict[tuple[str, ...], None] = {}
    room = MAX_SAMPLE_WORDS
    for row in rows:
        source, target = row.source, row.tokens()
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


class Shortener:
    """Rewrites a target with the longest phrase that fits at each point."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_word = defaultdict[Part, list[tuple[str, list[str]]]](list)
        for phrase in sorted(phrases, key=lambda phrase: -len(words_of(phrase))):
            self._by_first_word[words_of(phrase)[0]].append((phrase, words_of(phrase)))

    def __call__(self, parts: Sequence[Part]) -> list[Part]:
        tokens, parts, at = list[Part](), [*parts], 0
        while at < len(parts):
            known = self._by_first_word.get(parts[at], ())
            fitting = ((x, len(its)) for x, its in known if parts[at : at + len(its)] == its)
            token, size = next(fitting, (parts[at], 1))
            tokens.append(token)
            at += size
        return tokens
