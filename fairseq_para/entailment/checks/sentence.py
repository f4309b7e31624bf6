"""A text as the checks of meaning read it."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

from fairseq_para.entailment.checks.numerals import with_values
from fairseq_para.entailment.english import (
    CLAUSE_MARKS,
    COORDINATORS,
    FUNCTION_WORDS,
    SUBORDINATORS,
    listed,
    stem,
)
from fairseq_para.entailment.relations import FORWARD, REVERSE
from fairseq_para.entailment.tokens import tokenise

T = TypeVar("T")

BREAKS = COORDINATORS | SUBORDINATORS | CLAUSE_MARKS | listed("who which where when without")
_STOPS = listed(". ! ? : \" “ ‘ ' ( [ — • * - >")
_MAX_PHRASE = 4
_MAX_TRACE = 1 / 3  # The share of a dropped clause's words that other clauses may hold too.


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = with_values(list(tokenise(text)))
        self.words = [token.word for token in self.tokens]
        self.vocabulary = frozenset(self.words)

    def word(self, place: int) -> str:
        """Empty beyond either end."""
        return self.words[place] if 0 <= place < len(self.words) else ""

    def is_number(self, place: int) -> bool:
        return 0 <= place < len(self.tokens) and self.tokens[place].value is not None

    def is_content(self, place: int) -> bool:
        word = self.word(place)
        return (word[:1].isalnum() and word not in FUNCTION_WORDS) or self.is_number(place)

    def opens(self, place: int) -> bool:
        """True where any word may have a capital."""
        if self.word(place - 1) == "-" and place > 1:
            return False
        return place == 0 or self.words[place - 1] in _STOPS

    def written(self, first: int, last: int | None = None) -> str:
        """The user's own spelling of the tokens from `first` to `last`."""
        return self.text[self.tokens[first].start : self.tokens[last or first].end]

    def phrase_at(self, place: int, phrases: Mapping[str, T]) -> tuple[T, int] | None:
        """The meaning and the size of the longest of `phrases` that starts at `place`."""
        for size in range(min(_MAX_PHRASE, len(self.words) - place), 0, -1):
            if (phrase := " ".join(self.words[place : place + size])) in phrases:
                return phrases[phrase], size
        return None

    def phrase_before(self, place: int, phrases: Mapping[str, T]) -> tuple[T, int] | None:
        for size in range(min(_MAX_PHRASE, place), 0, -1):
            if (phrase := " ".join(self.words[place - size : place])) in phrases:
                return phrases[phrase], size
        return None

    @cached_property
    def stems(self) -> list[str]:
        return [stem(x.word) if x.value is None else str(x.value) for x in self.tokens]

    @cached_property
    def content(self) -> frozenset[str]:
        return frozenset(x for place, x in enumerate(self.stems) if self.is_content(place))

    @cached_property
    def clauses(self) -> list[int]:
        """The number of each token's clause."""
        return list(accumulate(int(word in BREAKS) for word in self.words))

    @cached_property
    def clause_content(self) -> dict[int, set[str]]:
        found = defaultdict(set)
        for place, clause in enumerate(self.clauses):
            if self.is_content(place):
                found[clause].add(self.stems[place])
        return dict(found)

    def clauses_missing_from(self, other: "Sentence") -> set[int]:
        """Those that left hardly a trace in `other`, while another clause did."""
        missing = {
            clause
            for clause, stems in self.clause_content.items()
            if len(stems & other.content) <= _MAX_TRACE * len(stems)
        }
        return missing if len(missing) < len(self.clause_content) else set()


def details(source: Sentence, output: Sentence, relation: str) -> tuple[set[int], set[int]]:
    """The clauses of the source that `forward` dropped, and of the output that `reverse` added."""
    return (
        source.clauses_missing_from(output) if relation == FORWARD else set(),
        output.clauses_missing_from(source) if relation == REVERSE else set(),
    )


def phrases(groups: Mapping[T, str]) -> dict[str, T]:
    """Maps each phrase to the key of its group. Commas part the phrases."""
    return {" ".join(x.split()): key for key, group in groups.items() for x in group.split(",")}
