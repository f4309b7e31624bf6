"""Whether more detail says more or less at the place where two sentences differ.

NLI models take every deletion to say less. Under "not", "if" or "every" it says more, so there they
are asked about the same edit in a sentence without that word, and their answer is turned round.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fairseq_para.english.scopes import DOWNWARD, GENERIC, UNCLEAR, UPWARD, Operator, operators
from fairseq_para.english.sentence import Sentence, Word, listed, parsed
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    relation_of,
    turned,
)

if TYPE_CHECKING:
    from fairseq_para.entailment.oracle import Oracle

# Words that only stand under a downward operator, and what replaces them once it is gone.
_DEPENDENT = {"ever": "", "nor": "or", "anymore": "", "yet": "already"}
_DEPENDENT |= {f"any{x}": f"some{x}" for x in ("", "one", "body", "thing", "where")}
_EMPTY_WORDS = listed("be have do a an the 's of to there who which that then")
_EMPTY_WORDS |= {*_DEPENDENT, *_DEPENDENT.values()}
_OR = re.compile(r"\bor\b", re.IGNORECASE)


class Reading(NamedTuple):
    polarity: int
    asked: Pair  # What to ask an NLI model. If the polarity is downward, its relation is turned.
    trigger: str = ""  # The operator's own words, for messages.


def read_polarity(pair: Pair) -> Reading:
    """The same, but for the order of the sentences, whichever of them comes first."""
    source, target = _Sentence.of(pair.source), _Sentence.of(pair.target)
    source, target = source.beside(target), target.beside(source)
    edited = [*_edited(source, target), *_edited(target, source)]
    ruling = [x for side, word in edited for x in side.operators if word.place in x.scope]
    is_choice = _differ_by_a_choice(source, target, bool(ruling))
    if not ruling:
        return _with_and(Reading(UPWARD, pair)) if is_choice else Reading(UPWARD, pair)
    trigger = " ".join(x.word for x in ruling[0].own) or ruling[0].kind
    polarities = {side.polarity(word) for side, word in edited}
    # So that a lost "not" is never hidden.
    kinds = [sorted(x.kind for x in side.operators if x.own) for side in (source, target)]
    if len(polarities) > 1 or UNCLEAR in polarities or kinds[0] != kinds[1]:
        return Reading(UNCLEAR, pair, trigger)
    polarity = polarities.pop()
    relation = turned(pair.relation) if polarity == DOWNWARD else pair.relation
    reading = Reading(polarity, Pair(source.upward(), target.upward(), relation), trigger)
    return _with_and(reading) if is_choice else reading


def _edited(sentence: _Sentence, other: _Sentence) -> list[tuple[_Sentence, Word]]:
    """Its words that the other lacks, or has fewer of."""
    spare, found = Counter(x.word for x in other.content_words), []
    counts = Counter(x.word for x in sentence.content_words)
    for word in sentence.content_words:
        is_surplus = 0 < spare[word.word] < counts[word.word]
        if not other.parse.has(word) or (is_surplus and not _has_both_neighbours(word, other)):
            found.append((sentence, word))
    return found


def _has_both_neighbours(word: Word, other: _Sentence) -> bool:
    around = word.before.word, word.word, word.after.word
    return any((x.before.word, x.word, x.after.word) == around for x in other.content_words)


def _differ_by_a_choice(source: _Sentence, target: _Sentence, is_ruled: bool) -> bool:
    """True if one is the other with "or coffee" or "tea or" put in."""
    short, long = sorted(([y.word for y in x.parse.words] for x in (source, target)), key=len)
    # "You may have tea or coffee" does allow tea.
    has_modal = any(x.tag == "MD" for x in (*source.parse.words, *target.parse.words))
    if long.count("or") != 1 or "or" in short or (has_modal and not is_ruled):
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
    return bool(operators(parsed(text)))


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
    parse: Sentence
    operators: list[Operator]
    content_words: list[Word]

    @classmethod
    def of(cls, text: str) -> _Sentence:
        found = operators(parse := parsed(text))
        own = {word for operator in found for word in operator.own}
        words = (x for x in parse.words if x.text[-1].isalnum() and x not in own)
        return cls(parse, found, [x for x in words if _EMPTY_WORDS.isdisjoint((x.word, x.lemma))])

    def beside(self, other: _Sentence) -> _Sentence:
        """Leaves out an operator that is added or dropped whole, as "without a hat" may be."""
        ours, theirs = (Counter(x.kind for x in side.operators) for side in (self, other))

        def matters(operator: Operator) -> bool:
            if ours[operator.kind] <= theirs[operator.kind] or operator.kind in ("if", "unless"):
                return True
            if not operator.own and operator.kind != GENERIC:
                return True
            ruled = (x for x in self.content_words if x.place in operator.scope)
            is_telling = operator.polarity == DOWNWARD or operator.kind in {GENERIC, *theirs}
            return is_telling and any(map(other.parse.has, ruled))

        return self._replace(operators=[*filter(matters, self.operators)])

    def polarity(self, word: Word) -> int:
        return math.prod(x.polarity for x in self.operators if word.place in x.scope)

    def upward(self) -> str:
        """The text with each downward operator replaced by an upward one."""
        replaced: dict[Word, str] = {}
        for operator in (x for x in self.operators if x.polarity == DOWNWARD):
            ruled = (self.parse[place] for place in operator.scope)
            replaced = {x: _DEPENDENT[x.word] for x in ruled if x.word in _DEPENDENT} | replaced
            first = operator.own[0]
            replaced |= dict.fromkeys(operator.own, "") | {first: operator.upward}
            if first.word == "not" and first.before.tag == "MD":  # As in "won't".
                replaced[first.before] = first.before.word
        text = self.parse.text
        for word in sorted(replaced, key=lambda x: -x.start):
            text = text[: word.start] + replaced[word] + text[word.end :]
        text = " ".join(text.split())
        return text[:1].upper() + text[1:] if self.parse.text[:1].isupper() else text
