"""Whether more detail says more or less at the place where two sentences differ.

NLI models take every deletion to say less. Under "not", "if" or "every" it says more, so there they
are asked about the same edit in a sentence without that word, and their answer is turned round.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

from fairseq_para.entailment.english import MODALS, PRIMARY_VERBS, listed, stem
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    relation_of,
    turned,
)
from fairseq_para.entailment.scopes import DOWNWARD, UNCLEAR, UPWARD, Operator, operators
from fairseq_para.entailment.tokens import Token, tokenise, with_compounds

if TYPE_CHECKING:
    from fairseq_para.entailment.oracle import Oracle

# Words that only stand under a downward operator, and what replaces them once it is gone.
_DEPENDENT = {"any": "some", "ever": "", "nor": "or", "anymore": "", "yet": "already"} | {
    f"any{x}": f"some{x}" for x in ("one", "body", "thing", "where")
}
_EMPTY_WORDS = (
    PRIMARY_VERBS
    | {*_DEPENDENT, *_DEPENDENT.values()}
    | listed("a an the 's of to there who which that then")
)
_OR = re.compile(r"\bor\b", re.IGNORECASE)
_MAX_TOKENS = 1000  # No oracle reads that many, and the work grows with their square.


class Reading(NamedTuple):
    polarity: int
    asked: Pair  # What to ask an NLI model. If the polarity is downward, its relation is turned.
    trigger: str = ""  # The operator's own words, for messages.


def read_polarity(pair: Pair) -> Reading:
    """The same, but for the order of the sentences, whichever of them comes first."""
    source, target = _Sentence.of(pair.source), _Sentence.of(pair.target)
    source, target = source.beside(target), target.beside(source)
    ours, theirs = source.content(), target.content()
    edited = {root for root, _ in ours - theirs} ^ {root for root, _ in theirs - ours}
    changes = (ours - theirs) + (theirs - ours)
    ruling = [*source.ruling(edited, changes), *target.ruling(edited, changes)]
    is_choice = _differ_by_a_choice(source, target, bool(ruling))
    if not ruling:
        return _with_and(Reading(UPWARD, pair)) if is_choice else Reading(UPWARD, pair)
    # A word that is kept and changes its polarity counts too, so a lost "not" is never hidden.
    polarities = {polarity for _, polarity in changes}
    if len(polarities) > 1 or UNCLEAR in polarities or source.kinds() != target.kinds():
        return Reading(UNCLEAR, pair, ruling[0])
    polarity = polarities.pop()
    relation = turned(pair.relation) if polarity == DOWNWARD else pair.relation
    reading = Reading(polarity, Pair(source.upward(), target.upward(), relation), ruling[0])
    return _with_and(reading) if is_choice else reading


def _differ_by_a_choice(source: _Sentence, target: _Sentence, is_ruled: bool) -> bool:
    """True if one is the other with "or coffee" or "tea or" put in."""
    short, long = sorted(([token.word for token in x.tokens] for x in (source, target)), key=len)
    # "You may have tea or coffee" does allow tea.
    if long.count("or") != 1 or "or" in short or not (is_ruled or MODALS.isdisjoint(long)):
        return False
    place, added = long.index("or"), len(long) - len(short)
    starts = [start for start in (place, place + 1 - added) if start >= 0]
    return any(long[:start] + long[start + added :] == short for start in starts)


def _with_and(reading: Reading) -> Reading:
    """One more choice says less, which NLI models miss. They do know that "and" says more."""
    source, target = (_OR.sub("and", text) for text in reading.asked[:2])
    asked = Pair(source, target, turned(reading.asked.relation))
    return Reading(-reading.polarity, asked, reading.trigger or "or")


def reverses_detail(text: str) -> bool:
    """True if more words may say less, as "nobody sings well" says less than "nobody sings"."""
    return bool(_Sentence.of(text).operators)


def is_identical(pair: Pair) -> bool:
    return pair.source.split() == pair.target.split()


class PolarOracle:
    """An oracle's classes and relations, put right for the polarity of each edit."""

    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle

    def classes(self, pairs: Sequence[Pair]) -> list[str]:
        """With each source as premise and each target as hypothesis."""
        readings = {pair: read_polarity(pair) for pair in pairs if not is_identical(pair)}
        asked = [x.asked.turned() if x.polarity == DOWNWARD else x.asked for x in readings.values()]
        found = dict(zip(readings, self._oracle.classes(asked), strict=True))
        doubted = [x for x in found if found[x] == ENTAILMENT and readings[x].polarity == UNCLEAR]
        backs = self._oracle.classes([pair.turned() for pair in doubted])
        found |= {x: NEUTRAL for x, back in zip(doubted, backs, strict=True) if back != ENTAILMENT}
        for pair, reading in readings.items():
            # "Sings" may contradict "sleeps", but "does not sing" and "does not sleep" agree.
            if found[pair] == CONTRADICTION and reading.polarity == DOWNWARD:
                found[pair] = NEUTRAL
        return [found.get(pair, ENTAILMENT) for pair in pairs]

    def relations(self, pairs: Sequence[Pair]) -> list[str]:
        classes = self.classes([*pairs, *map(Pair.turned, pairs)])
        return [*map(relation_of, classes[: len(pairs)], classes[len(pairs) :])]


class _Sentence(NamedTuple):
    text: str
    tokens: list[Token]
    operators: list[Operator]
    stems: dict[int, str]  # Of the content words, by place.

    @classmethod
    def of(cls, text: str) -> _Sentence:
        tokens = with_compounds(islice(tokenise(text), _MAX_TOKENS))
        words = [token.word for token in tokens]
        found = operators(words)
        own = {place for operator in found for place in operator.own}
        stems = {
            place: stem(word)
            for place, word in enumerate(words)
            if word[-1].isalnum() and word not in _EMPTY_WORDS and place not in own
        }
        return cls(text, tokens, found, stems)

    def beside(self, other: _Sentence) -> _Sentence:
        """Leaves out an operator that is added or dropped whole, as "without a hat" may be."""
        kinds, stems = {x.kind for x in other.operators}, set(other.stems.values())

        def matters(operator: Operator) -> bool:
            if operator.kind in kinds or operator.kind in ("if", "unless"):
                return True
            is_shared = any(self.stems.get(place) in stems for place in operator.scope)
            return is_shared and operator.polarity == DOWNWARD

        return self._replace(operators=[*filter(matters, self.operators)])

    def content(self) -> Counter[tuple[str, int]]:
        return Counter((root, self._polarity(place)) for place, root in self.stems.items())

    def _polarity(self, place: int) -> int:
        return math.prod(operator.polarity_at(place) for operator in self.operators)

    def ruling(self, edited: set[str], changes: Counter[tuple[str, int]]) -> list[str]:
        """The words of each operator that rules an edited word."""
        places = [
            place
            for place, root in self.stems.items()
            if root in edited and (root, self._polarity(place)) in changes
        ]
        return [
            " ".join(self.tokens[place].word for place in operator.own)
            for operator in self.operators
            if any(place in operator.scope for place in places)
        ]

    def kinds(self) -> list[str]:
        return sorted(operator.kind for operator in self.operators)

    def upward(self) -> str:
        """The text with each downward operator replaced by an upward one."""
        replaced: dict[int, str] = {}
        downward = [operator for operator in self.operators if operator.polarity == DOWNWARD]
        for place in (place for operator in downward for place in operator.scope):
            if self.tokens[place].word in _DEPENDENT:
                replaced[place] = _DEPENDENT[self.tokens[place].word]
        for operator in downward:
            replaced |= dict.fromkeys(operator.own, "") | {operator.own.start: operator.upward}
        parts, end = [], 0
        for _, group in groupby(range(len(self.tokens)), lambda x: self.tokens[x].start):
            places = list(group)  # The words of a contraction, which is rewritten as a whole.
            if not replaced.keys().isdisjoint(places):
                words = " ".join(replaced.get(x, self.tokens[x].word) for x in places)
                token = self.tokens[places[0]]
                parts += [self.text[end : token.start], words.replace(" 's", "'s").strip()]
                end = token.end
        text = " ".join("".join([*parts, self.text[end:]]).split())
        return text[:1].upper() + text[1:] if self.text[:1].isupper() else text
