"""A negation is not gained, lost or moved to another clause."""

import re
from collections.abc import Iterator

from fairseq_para.entailment.checks.flaw import Flaw, difference, shown
from fairseq_para.entailment.checks.sentence import Sentence, details
from fairseq_para.entailment.english import NEGATORS, idiom_length, listed, stem, stems
from fairseq_para.entailment.relations import FORWARD, REVERSE

# After these "no" or "not" does deny, but a rewording needs neither: "no more than" is "at most".
_LIMITS = listed("until more later earlier other exceed exceeding")
# Each of these can do the work of a negator, but need not.
_NEGATIVE = stems(
    """absence absent avoid ban bar barely cease closed decline deny devoid doubt empty except
    exclude fail failure false few forbid forbidden forget free hardly ignore illegal instead lack
    little miss neglect non nor off omit only out prevent prohibit rarely rather refrain refuse
    reject scarcely seldom skip stop unless wrong yet zero"""
)
_AFFIXED = re.compile(
    r"(?:un(?!der|til|i[otqfv])|non|dis(?=a[glp]|li|ho|ob|sa|co[nm]|tru))(\w{3,})"
    r"|i[nmlr](\w{2,}(?:ble|ate|ent|ant|ive|al|ect|ete|ar|id|ure))|(\w{3,})less(?:ly)?"
)
_SCOPE = 4  # Tokens from a negator to the word that it denies.


def negation_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    ours, theirs = list(_negations(source, output)), list(_negations(output, source))
    if not (ours or theirs):
        return None
    dropped, added = details(source, output, relation)
    kept = _needed(source, ours, output, dropped, relation == FORWARD)
    old = _needed(output, theirs, source, added, relation == REVERSE)
    if _count(source, kept) > len(theirs) + _stand_ins(output, source):
        return difference("negation", "negation", [_text(source, kept[-1])], [])
    if _count(output, old) > len(ours) + _stand_ins(source, output):
        return difference("negation", "negation", [], [_text(output, old[-1])])
    freed, denied = _freed(source, ours, output, theirs), _freed(output, theirs, source, ours)
    if freed and denied and freed != denied:
        return Flaw("negation", f"the negation moved from {shown(freed)} to {shown(denied)}")
    return None


def _needed(
    sentence: Sentence, places: list[int], other: Sentence, spare: set[int], is_fuller: bool
) -> list[int]:
    """The negations that `other` must have too. Those in `spare` clauses are details."""
    needed = []
    for place in places:
        denied = sentence.stems[_denied(sentence, place)]
        is_aside = sentence.words[place] == "without" or sentence.word(place - 1) == "with"
        # "Do not forget" is "remember", and "a man with no hat" is "a man".
        may_go = denied not in other.content and (denied in _NEGATIVE or (is_fuller and is_aside))
        if not may_go and sentence.clauses[place] not in spare:
            needed.append(place)
    return needed


def _negations(sentence: Sentence, other: Sentence) -> Iterator[int]:
    for place, word in enumerate(sentence.words):
        if word in NEGATORS:
            if not _is_idiom(sentence, place):
                yield place
        elif word not in other.vocabulary and (found := _AFFIXED.fullmatch(word)):
            # "Unable" surely denies something only beside a sentence that says "able".
            base = stem(found[found.lastindex or 0])
            if base in other.content and base not in sentence.content:
                yield place


def _is_idiom(sentence: Sentence, place: int) -> bool:
    is_limit = sentence.words[place] in ("no", "not") and sentence.word(place + 1) in _LIMITS
    return is_limit or bool(idiom_length(sentence.words, place))


def _count(sentence: Sentence, places: list[int]) -> int:
    """Of the different things denied: "no milk and no eggs" may become "no milk or eggs"."""
    joined = sum(sentence.word(x - 1) in ("and", "or", ",") for x in places[1:])
    return len(places) - joined


def _stand_ins(sentence: Sentence, other: Sentence) -> int:
    """How many words that `other` lacks may say what a negator says there."""
    theirs = set(other.stems)
    return sum(
        (word in NEGATORS and _is_idiom(sentence, place))
        or (root not in theirs and (root in _NEGATIVE or bool(_AFFIXED.fullmatch(word))))
        for place, (word, root) in enumerate(zip(sentence.words, sentence.stems, strict=True))
    )


def _denied(sentence: Sentence, place: int) -> int:
    return (
        next((x for x in range(place, place + _SCOPE) if sentence.is_content(x + 1)), place - 1) + 1
    )


def _text(sentence: Sentence, place: int) -> str:
    is_negator = sentence.words[place] in NEGATORS
    return sentence.written(place, _denied(sentence, place) if is_negator else place)


def _freed(sentence: Sentence, ours: list[int], other: Sentence, theirs: list[int]) -> str:
    """A word that is denied here, and that `other` has only in clauses with no negation."""
    negated = {other.clauses[x] for place in theirs for x in (place, _denied(other, place))}
    free = other.content.difference(*(other.clause_content.get(x, ()) for x in negated))
    places = (_denied(sentence, place) for place in ours)
    return next((sentence.written(x) for x in places if sentence.stems[x] in free), "")
