"""Where an English clause ends and which word is its verb, guessed from word lists and endings."""

from collections.abc import Sequence

from fairseq_para.entailment.english import (
    CLAUSE_MARKS,
    FINITE_AUXILIARIES,
    NOUN_OPENERS,
    PERSONAL_SUBJECTS,
    PLURAL_QUANTIFIERS,
    RELATIVES,
    SURE_PREPOSITIONS,
    listed,
)

# A condition stays inside its clause, where its own word gives it a scope.
_STOPS = CLAUSE_MARKS | listed("– but because although though whereas while then")
_JOINERS = listed("and or so yet")
_PASTS = listed(
    "ate became began bought broke brought built came caught chose drank drew drove fell felt "
    "flew forgot found gave got grew heard held kept knew led left lost made met paid put ran "
    "read rode said sang sat saw sent slept sold spent spoke stood swam taught thought threw told "
    "took understood went woke won wore wrote"
)
# Those that are seldom nouns, since "work" or "play" may as well be part of the subject.
_PLAIN_VERBS = listed(
    "get live eat go come know see take make want need receive sing speak own bring buy sell die "
    "become seem believe think feel give keep lose win pay tend enjoy learn write grow"
)
_PLURALS = listed("people men women children mice feet teeth police")
_NOT_BEFORE_A_VERB = (
    NOUN_OPENERS | SURE_PREPOSITIONS | FINITE_AUXILIARIES | listed("and or not be been very")
)
_NEVER_A_VERB = (
    _NOT_BEFORE_A_VERB | RELATIVES | PERSONAL_SUBJECTS | listed("never ever here there it")
)
_LIST_ITEM_WORDS = 3  # "no cats, small dogs or birds" goes on past its comma.


def clauses(words: Sequence[str]) -> list[range]:
    """The stretches between marks and conjunctions. A relative clause stays inside its own."""
    stops = [place for place in range(len(words)) if _is_stop(words, place)]
    return [range(a + 1, b) for a, b in zip([-1, *stops], [*stops, len(words)], strict=True)]


def _is_stop(words: Sequence[str], place: int) -> bool:
    word, rest = words[place], words[place + 1 : place + 2 + _LIST_ITEM_WORDS]
    if word == "," and not {"or", "nor"}.isdisjoint(rest):
        return not (PERSONAL_SUBJECTS | FINITE_AUXILIARIES | RELATIVES).isdisjoint(rest)
    if word in _JOINERS and rest:
        has_subject = rest[0] in PERSONAL_SUBJECTS or (
            rest[0] in ("the", "a", "an", "it", "there") and not FINITE_AUXILIARIES.isdisjoint(rest)
        )
        return has_subject or (
            word == "and" and (rest[0] in FINITE_AUXILIARIES or _is_past(rest[0]))
        )
    return word in _STOPS


def main_verb(words: Sequence[str], clause: range) -> int | None:
    """The place of the first finite verb that no relative clause accounts for."""
    owed = 0
    for place in clause:
        word, last = words[place], words[place - 1] if place > clause.start else ""
        if word in RELATIVES and last:
            owed += 1
        elif (
            word in PERSONAL_SUBJECTS
            and last
            and last not in RELATIVES
            and _ends_noun(words, place - 1)
        ):
            owed += 1  # "Every book I read"
        elif _is_finite(words, place, clause):
            if not owed:
                return place
            owed -= 1
    return None


def _ends_noun(words: Sequence[str], place: int) -> bool:
    is_determined = not NOUN_OPENERS.isdisjoint(words[max(0, place - 2) : place])
    return is_determined or words[place].endswith(("thing", "one", "body"))


def _is_finite(words: Sequence[str], place: int, clause: range) -> bool:
    word, last = words[place], words[place - 1] if place > clause.start else ""
    following = words[place + 1] if place + 1 < clause.stop else ""
    if word in FINITE_AUXILIARIES:
        return last not in FINITE_AUXILIARIES and last not in ("to", "not")
    if not last or last in _NOT_BEFORE_A_VERB or word in _NEVER_A_VERB or not word.isalpha():
        return False
    if word.endswith(("ing", "ly")) and word not in ("sing", "bring", "ring", "fly", "apply"):
        return False
    if last in PERSONAL_SUBJECTS or last in ("who", "which", "that", "never"):
        return True
    if _is_past(word):
        return following != "by"
    if _ends_in_s(word):  # A verb, unless it is the plural of a noun.
        is_subject = following in FINITE_AUXILIARIES | RELATIVES or _is_past(following)
        return not (is_subject or _ends_in_s(last) or _wants_plural(words, place, clause))
    return _ends_in_s(last) or last in _PLURALS or word in _PLAIN_VERBS


def _wants_plural(words: Sequence[str], place: int, clause: range) -> bool:
    """In "all small dogs", the noun is still to come at "dogs". In "every dog barks" it is not."""
    for word in reversed(words[clause.start : place]):
        if word in _PLURALS or _ends_in_s(word):
            return False
        if word in NOUN_OPENERS | SURE_PREPOSITIONS:
            return word in PLURAL_QUANTIFIERS
    return False


def _is_past(word: str) -> bool:
    return word in _PASTS or (word.endswith("ed") and not word.endswith("eed") and len(word) > 3)


def _ends_in_s(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3
