"""The cheapest hotel does not become a cheap one, or a cheaper one."""

from collections.abc import Iterator

from fairseq_para.entailment.checks.flaw import Flaw, difference
from fairseq_para.entailment.checks.sentence import Sentence
from fairseq_para.entailment.english import COMPARATIVES, SUPERLATIVES, listed
from fairseq_para.entailment.relations import EQUIVALENT, FORWARD, REVERSE

_EXTREMES = listed(
    """most least top maximum minimum max min peak record leading first last final optimal ideal
    favourite favorite majority mostly mainly main primary foremost utmost recent current"""
)
_ABOVE_ALL = listed("any all other ever no never nothing nobody anyone anything")
_COMPARING = listed(
    """than more less as compared over under above below beyond before after past within plus
    upwards least most short behind ahead superior inferior senior junior nearly almost too"""
)
_BEATING = ("out", "exceed", "surpass", "beat", "top", "prefer", "dwarf", "trail", "lag", "+")

Grades = dict[tuple[str, str], int]  # The place of each adjective and its grade.


def degree_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    if relation == EQUIVALENT and _compares(output) and not _may_compare(source):
        return Flaw("degree", 'a comparison with "than" was added')
    ours, theirs = dict(_grades(source)), dict(_grades(output))
    if not (ours or theirs):
        return None
    for (word, grade), place in ours.items():
        other = "least" if grade == "most" else "most"
        if grade != "more" and (word, other) in theirs and (word, grade) not in theirs:
            old, new = _text(source, place), _text(output, theirs[word, other])
            return difference("degree", "superlative", [old], [new])
    lost = [] if relation == FORWARD else _unmatched(source, ours, output, theirs)
    added = [] if relation == REVERSE else _unmatched(output, theirs, source, ours)
    return difference("degree", "comparison", lost, added)


def _compares(sentence: Sentence) -> bool:
    """As "smaller than a stamp" does. "No later than" and "rather than" do not."""
    return any(
        word == "than"
        and (sentence.word(x - 1) in COMPARATIVES or sentence.word(x - 1) in ("more", "less"))
        and sentence.word(x - 2) not in ("no", "not")
        for x, word in enumerate(sentence.words)
    )


def _may_compare(sentence: Sentence) -> bool:
    beats = any(word.startswith(_BEATING) for word in sentence.words)
    return beats or any(_grades(sentence)) or not _COMPARING.isdisjoint(sentence.vocabulary)


def _grades(sentence: Sentence) -> Iterator[tuple[tuple[str, str], int]]:
    for place, word in enumerate(sentence.words):
        before = sentence.word(place - 1)
        if word in SUPERLATIVES and (sentence.word(place - 2), word) != ("at", "latest"):
            yield (SUPERLATIVES[word], "most"), place
        elif word in ("most", "least") and before != "at":
            yield (sentence.word(place + 1), word), place
        elif word in COMPARATIVES and before not in ("no", "not"):
            yield (COMPARATIVES[word], "more"), place


def _unmatched(sentence: Sentence, ours: Grades, other: Sentence, theirs: Grades) -> list[str]:
    grades = {grade for _, grade in theirs}
    compares = "more" in grades or bool(
        other.vocabulary & {"than", "more", "less", "as", "compared"}
    )
    is_extreme = bool(grades - {"more"}) or bool(other.vocabulary & _EXTREMES - sentence.vocabulary)
    is_extreme |= compares and bool(other.vocabulary & _ABOVE_ALL)
    if is_extreme:
        return []
    # A comparative has too many other wordings to be missed, unless its plain form took its place.
    plain = frozenset() if compares else other.vocabulary - sentence.vocabulary
    return [
        _text(sentence, x) for (word, grade), x in ours.items() if grade != "more" or word in plain
    ]


def _text(sentence: Sentence, place: int) -> str:
    has_adjective = sentence.words[place] in ("most", "least") and sentence.is_content(place + 1)
    return sentence.written(place, place + has_adjective)
