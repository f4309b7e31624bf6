"""The English words that turn or block entailment, and the stretch of a sentence that each rules.

These are the monotonicity properties of natural logic (MacCartney and Manning, 2009).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fairseq_para.entailment.clauses import clauses, main_verb
from fairseq_para.entailment.english import (
    NOUN_OPENERS,
    PERSONAL_SUBJECTS,
    RELATIVES,
    SUPERLATIVES,
    SURE_PREPOSITIONS,
    idiom_length,
    listed,
)

UPWARD, DOWNWARD, UNCLEAR = 1, -1, 0  # So that nested polarities multiply.
_SURE_WORDS = 4  # So many after an operator are in its scope even where that has no clear end.


class Operator(NamedTuple):
    kind: str  # Operators of one kind can stand for each other.
    own: range  # The places of its own words.
    scope: range
    polarity: int
    upward: str  # What stands for it once the sentence is made upward.
    doubtful: range  # The part of the scope that may lie beyond it.

    def polarity_at(self, place: int) -> int:
        if place in self.doubtful:
            return UNCLEAR
        return self.polarity if place in self.scope else UPWARD


class _Place(NamedTuple):
    words: Sequence[str]
    own: range
    clause: range
    verb: int | None

    @property
    def last(self) -> str:
        return self.words[self.own.start - 1] if self.own.start else ""

    @property
    def following(self) -> str:
        return self.words[self.own.stop] if self.own.stop < len(self.words) else ""

    @property
    def before(self) -> Sequence[str]:
        return self.words[self.clause.start : self.own.start]

    def rest(self) -> range:
        return range(self.own.stop, self.clause.stop)

    def phrase(self) -> range:
        """Inside a subject, that ends at the verb."""
        if self.verb is not None and self.verb >= self.own.stop:
            return range(self.own.stop, self.verb)
        return self.rest()

    def doubtful(self, kind: str) -> range:
        """A subject whose verb was not found could end anywhere."""
        is_subject = not RELATIVES.isdisjoint(self.before) or (kind == "every" and not self.before)
        return self.rest()[_SURE_WORDS:] if is_subject and self.verb is None else range(0)


_Scope = Callable[[_Place], range | None]  # None where the word is not an operator after all.
_TIMES = listed(
    "day days night morning afternoon evening week weekend month year hour minute time summer "
    "winter monday tuesday wednesday thursday friday saturday sunday"
)


def _negated(place: _Place) -> range:
    is_in_subject = not (RELATIVES | SURE_PREPOSITIONS).isdisjoint(place.before)
    return place.phrase() if is_in_subject else place.rest()


def _quantified(place: _Place) -> range:
    """As an object it rules its verb too: who ate no fruit devoured none."""
    verb, start = place.verb, place.own.start
    if verb is None or verb > start:
        return _negated(place)
    if RELATIVES.isdisjoint(place.words[verb:start]) and place.last not in ("with", "and", "of"):
        return range(verb, place.clause.stop)
    return place.rest()


def _few(place: _Place) -> range | None:
    is_some = place.last in NOUN_OPENERS | listed("last past next first these those")
    return None if is_some else _quantified(place)


def _at_most(place: _Place) -> range | None:
    """In "less than the price", two things are compared and nothing is counted."""
    return (
        None if place.following in NOUN_OPENERS - {"a"} | PERSONAL_SUBJECTS else _quantified(place)
    )


def _restrictor(place: _Place) -> range | None:
    is_floating = place.last in PERSONAL_SUBJECTS | listed("it us them at after above are were")
    is_idiom = place.following in listed("other over right around along")
    if is_idiom or (is_floating and place.words[place.own.start] in ("all", "each")):
        return None
    if not _TIMES.isdisjoint(place.words[place.own.stop : place.own.stop + 1]):
        return range(place.own.stop, place.own.stop + 1)
    return place.phrase()


def _subject(place: _Place) -> range | None:
    """Only as a subject does "any" mean "every", or "most" count anything."""
    return None if place.before else place.phrase()


def _opening(place: _Place) -> range | None:
    return None if place.before else place.rest()


def _excess(place: _Place) -> range | None:
    """As in "too tired to walk"."""
    return place.rest() if "to" in place.words[place.own.stop : place.own.stop + 2] else None


def _condition(place: _Place) -> range:
    rest = place.rest()
    if place.before or place.words[rest.stop : rest.stop + 1] in ([","], ["then"]):
        return rest
    # With no comma, the main clause begins at the next subject.
    return range(
        rest.start, next((x for x in rest[1:] if place.words[x] in PERSONAL_SUBJECTS), rest.stop)
    )


def _whole_clause(place: _Place) -> range:
    return place.clause


class _Rule(NamedTuple):
    kind: str
    scope: _Scope
    polarity: int
    upward: str = ""


def _downward(kind: str, scope: _Scope, table: str) -> dict[str, _Rule]:
    """The table's entries are `words=what stands for them`, with commas between."""
    entries = (entry.strip().partition("=") for entry in table.split(","))
    return {words: _Rule(kind, scope, DOWNWARD, upward) for words, _, upward in entries}


def _unclear(kind: str, scope: _Scope, table: str) -> dict[str, _Rule]:
    return {words.strip(): _Rule(kind, scope, UNCLEAR) for words in table.split(",")}


_UNIQUE = (*SUPERLATIVES, "most", "least", "first", "only")
_BEFORE_A_QUESTION = "ask asks asked wonder wonders wondered know knows see check sure even as only"
_RULES = {
    **_downward("not", _negated, "not, never, no longer=still, nor=or"),
    **_downward("not", _Place.phrase, "without=with"),
    **_downward(
        "not",
        _quantified,
        "no=some, none=some, nobody=somebody, no one=someone, no-one=someone, nothing=something, "
        "nowhere=somewhere, neither=either",
    ),
    **_downward("rarely", _negated, "rarely, seldom, hardly, scarcely, barely, hardly ever"),
    **_downward("few", _few, "few=some, very few=some"),
    **_downward(
        "at most",
        _at_most,
        "at most=at least, no more than=at least, not more than=at least, "
        "fewer than=more than, less than=more than",
    ),
    **_downward("every", _restrictor, "every=some, each=some, all=some, all the=some"),
    **_downward(
        "every", _Place.phrase, "everyone=someone, everybody=somebody, everything=something"
    ),
    **_downward(
        "every",
        _subject,
        "any=some, anyone=someone, anybody=somebody, anything=something",
    ),
    **_downward("if", _condition, "if=because, whenever=because, as long as=because"),
    **_downward(
        "refuse",
        _negated,
        "refuse to=agree to, refuses to=agrees to, refused to=agreed to, fail to=manage to, "
        "fails to=manages to, failed to=managed to, unable to=able to, impossible=possible, "
        "deny=admit, denies=admits, denied=admitted, doubt that=know that, doubts that=knows that, "
        "forbidden to=allowed to, prohibited from=allowed, lacks=has, lacked=had",
    ),
    # "We go unless it rains" says both that we go if it is dry, and that rain would stop us.
    **_unclear("unless", _condition, "unless"),
    **_unclear("exactly", _whole_clause, "exactly"),
    **_unclear("most", _subject, "most"),
    **_unclear("the most", _Place.phrase, ", ".join(f"the {x}" for x in _UNIQUE)),
    **_unclear("whether", _Place.rest, "whether"),
    **_unclear("whether", _Place.rest, ", ".join(f"{x} if" for x in _BEFORE_A_QUESTION.split())),
    **_unclear("only", _opening, "only"),
    **_unclear("too", _excess, "too"),
}
_LONGEST_ENTRY = 3


def operators(words: list[str]) -> list[Operator]:
    return [operator for clause in clauses(words) for operator in _in_clause(words, clause)]


def _in_clause(words: list[str], clause: range) -> Iterator[Operator]:
    verb, start, is_negated = main_verb(words, clause), clause.start, False
    while start < clause.stop:
        if length := idiom_length(words, start):
            start += length
            continue
        own, entry = _entry_at(words, start, clause.stop)
        start = own.stop
        # "Neither ... nor" negates once, and so does "not ... nor".
        if (rule := _RULES.get(entry)) is None or (entry == "nor" and is_negated):
            continue
        is_negated |= rule.kind == "not"
        if (scope := rule.scope(place := _Place(words, own, clause, verb))) is not None:
            doubtful = place.doubtful(rule.kind)
            yield Operator(rule.kind, own, scope, rule.polarity, rule.upward, doubtful)


def _entry_at(words: Sequence[str], start: int, end: int) -> tuple[range, str]:
    """The longest entry that begins there, or else the one word."""
    for stop in range(min(start + _LONGEST_ENTRY, end), start + 1, -1):
        if (entry := " ".join(words[start:stop])) in _RULES:
            return range(start, stop), entry
    return range(start, start + 1), words[start]
