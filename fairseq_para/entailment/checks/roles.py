"""Two words have not taken each other's places, unless their order says nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from fairseq_para.entailment.checks.flaw import Flaw, shown
from fairseq_para.entailment.checks.names import is_name
from fairseq_para.entailment.checks.persons import PERSONS
from fairseq_para.entailment.checks.sentence import Sentence
from fairseq_para.entailment.checks.units import CURRENCY_SIGNS, UNITS
from fairseq_para.entailment.english import (
    ARTICLES,
    AUXILIARIES,
    BE,
    COORDINATORS,
    DETERMINERS,
    PREPOSITIONS,
    listed,
    stems,
)

_SILENT = DETERMINERS | AUXILIARIES | CURRENCY_SIGNS | listed("\" “ ” ' ` that not also")
_JOINERS = COORDINATORS | listed(", ; & / ( ) plus while whereas")
_SYMMETRIC = listed("with near beside next alongside opposite versus vs v") | stems(
    "meet marry resemble border equal adjacent similar close face join"
)
_LEADING = PREPOSITIONS - {"than", "as"}
_LINKING = _LEADING - {"by"}
_START, _ANY_VERB = "^", "*"
_ADVERB_LETTERS = 6  # "Family" and "supply" have no more.
_WINDOW = 3  # Words on each side of a verb or preposition.
_MAX_GAP = 40  # Words between two that changed places.
_MAX_TRIED = 8  # Uses of one word, which keeps a long line quick.


class Word(NamedTuple):
    key: str
    text: str
    is_content: bool
    is_name: bool
    follows_be: bool
    is_passive: bool  # A participle before "by".


Swap = tuple[str, str]


def roles_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    names = {x.words[i] for x in (source, output) for i in range(len(x.words)) if is_name(x, i)}
    ours, theirs = _skeleton(source, names), _skeleton(output, names)
    if [x.key for x in ours] == [x.key for x in theirs]:
        return None
    for find in (_exchanged, _crossed, _reversed):
        if swap := next(find(ours, theirs), None):
            texts = {word.key: word.text for word in ours}
            first, second = (shown(texts[key]) for key in swap)
            return Flaw("roles", f"{first} and {second} changed places or roles")
    return None


def _skeleton(sentence: Sentence, names: set[str]) -> list[Word]:
    """Without articles, auxiliaries and units, and with a name of several words as one."""
    kept: list[Word] = []
    for place, word in enumerate(sentence.words):
        before, after = sentence.word(place - 1), sentence.word(place + 1)
        is_owner = word in DETERMINERS and sentence.is_content(place + 1)
        is_pronoun = word in PERSONS and not is_owner
        if word not in names and not is_pronoun and _is_silent(sentence, place):
            continue
        key, text = PERSONS[word] if is_pronoun else sentence.stems[place], sentence.written(place)
        is_content = is_pronoun or sentence.is_content(place)
        if word in names and word not in ARTICLES and before in names - ARTICLES and kept:
            name = kept.pop()
            kept.append(name._replace(key=f"{name.key} {key}", text=f"{name.text} {text}"))
            continue
        follows_be = before in BE or (before in _SILENT and sentence.word(place - 2) in BE)
        is_participle = word.endswith("ed") or (follows_be and not word.endswith("ing"))
        is_passive = is_participle and sentence.word(place + 1 + after.endswith("ly")) == "by"
        is_named = word in names or (is_content and text[0].isupper() and not is_pronoun)
        key = key if is_content else word
        kept.append(Word(key, text, is_content, is_named, follows_be, is_passive))
    return kept


def _is_silent(sentence: Sentence, place: int) -> bool:
    word = sentence.words[place]
    if word == "of" and sentence.word(place - 1) in UNITS:
        return sentence.is_number(place - 2)
    if word == "-":  # But for that of a score or a range.
        return not (sentence.is_number(place - 1) and sentence.is_number(place + 1))
    is_adverb = len(word) > _ADVERB_LETTERS and word.endswith("ly")  # It may stand anywhere.
    return is_adverb or word in _SILENT or (word in UNITS and sentence.is_number(place - 1))


def _exchanged(ours: Sequence[Word], theirs: Sequence[Word]) -> Iterator[Swap]:
    """Where "a ... b" became "b ... a", with the same words between them."""
    old, new = [x.key for x in ours], [x.key for x in theirs]
    places = defaultdict(list)
    for place, key in enumerate(new[1:]):
        places[key].append(place)
    for start, word in enumerate(ours[:-2]):
        for other in places[old[start + 1]][:_MAX_TRIED] if word.is_content else ():
            if new[other] == word.key or not theirs[other].is_content:
                continue
            limit = min(_MAX_GAP, len(old) - start, len(new) - other)
            size = next((x for x in range(1, limit) if old[start + x] != new[other + x]), 0)
            is_swap = size and (old[start + size], new[other + size]) == (new[other], word.key)
            if is_swap and not _is_unordered(ours, start, start + size):
                yield word.key, new[other]


def _is_unordered(words: Sequence[Word], first: int, last: int) -> bool:
    between = [word.key for word in words[first + 1 : last]]
    if between[0] in _JOINERS and between[-1] in _JOINERS:
        return True
    if not _SYMMETRIC.isdisjoint(between[-2:]) and len(between) <= _WINDOW:
        return True
    if first and between == [words[first - 1].key]:
        return True
    # In "red cars and green cars", each has the same words around it.
    joints = [place for place, key in enumerate(between) if key in _JOINERS]
    if not joints:
        return False
    after, before = between[: joints[0]], between[joints[-1] + 1 :]
    return after == [x.key for x in words[last + 1 : last + 1 + len(after)]] and before == [
        x.key for x in words[max(0, first - len(before)) : first]
    ]


def _crossed(ours: Sequence[Word], theirs: Sequence[Word]) -> Iterator[Swap]:
    """Where "x a" and "y b" became "x b" and "y a", as with "from Oslo" and "to Bergen"."""
    for ties in (_neighbours, _subjects_and_objects):
        old, new = dict.fromkeys(ties(ours)), dict.fromkeys(ties(theirs))
        gained, held = defaultdict(list), defaultdict(list)
        for lead, key in (tie for tie in new if tie not in old):
            gained[lead].append(key)
            held[key].append(lead)
        for lead, key in (tie for tie in old if tie not in new):
            for other_lead, other in product(held[key][:_MAX_TRIED], gained[lead][:_MAX_TRIED]):
                if (other_lead, other) in old and (other_lead, other) not in new:
                    yield key, other


def _neighbours(words: Sequence[Word]) -> Iterator[tuple[str, str]]:
    for lead, word in pairwise(words):
        # A change of voice gives a verb other neighbours, and leaves the roles as they were.
        if word.is_content and not word.is_passive and (lead.is_content or lead.key in _LEADING):
            yield lead.key, word.key


def _subjects_and_objects(words: Sequence[Word]) -> Iterator[tuple[str, str]]:
    """An object is tied to its verb too, since "faster than" may turn into "slower than"."""
    if words and words[0].is_content:
        yield _START, words[0].key
    for place, word in enumerate(words[2:], 2):
        lead = words[place - 1]
        if lead.key == "'s":  # "Ann's mother" is "the mother of Ann".
            yield f"{word.key} of", words[place - 2].key
        leads = [lead] if lead.is_content else [words[place - 2], lead]
        is_tied = leads[0].is_content and (lead.is_content or lead.key in PREPOSITIONS)
        keys = [x.key for x in leads]
        if word.is_content and is_tied and not word.follows_be and _SYMMETRIC.isdisjoint(keys):
            yield " ".join(keys), word.key


def _reversed(ours: Sequence[Word], theirs: Sequence[Word]) -> Iterator[Swap]:
    """Two words changed sides of a third, or kept their sides while its voice changed."""
    old, new = dict.fromkeys(_triples(ours)), set(_triples(theirs))
    for a, link, b in old:
        if (b, link, a) in new and (a, link, b) not in new and (b, link, a) not in old:
            yield a, b


def _triples(words: Sequence[Word]) -> Iterator[tuple[str, str, str]]:
    """(a, link, b), where a stands before the link and b after it in the active voice."""
    for place, link in enumerate(words):
        if link.key in _SYMMETRIC or not (link.is_content or link.key in _LINKING):
            continue
        if place > 1 and words[place - 2].key == link.key:  # "In Ulm in 1879".
            continue
        before = _phrase(words[max(0, place - _WINDOW) : place][::-1])
        start = place + 1 + link.is_passive
        after = _phrase(words[start : start + _WINDOW])
        if link.is_passive:
            before, after = after, before
        yield from ((a, link.key, b) for a in before for b in after if a != b)
        # Between two names, a synonym of the verb does not hide the swap.
        if before and after and link.is_content and not link.is_name:
            first, second = words[place - 1], words[start]
            if first.is_name and second.is_name and first.key != second.key:
                yield before[0], _ANY_VERB, after[0]


def _phrase(words: Sequence[Word]) -> list[str]:
    """The content words up to the first that is not."""
    keys = []
    for word in words:
        if not word.is_content:
            break
        keys.append(word.key)
    return keys
