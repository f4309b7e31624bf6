"""Names stay as they are spelled. A capital is the only sign of one."""

from collections.abc import Iterator
from itertools import groupby, islice, product

from rapidfuzz.distance import Indel

from fairseq_para.entailment.checks.dates import is_day
from fairseq_para.entailment.checks.flaw import Flaw, difference, shown
from fairseq_para.entailment.checks.sentence import Sentence
from fairseq_para.entailment.checks.units import UNITS
from fairseq_para.entailment.checks.verbatim import MASK
from fairseq_para.entailment.english import FUNCTION_WORDS, listed, spellings, stem

_SHORTENED = spellings(
    """dr doctor, prof professor, mr mister, st saint street, mt mount, ave avenue, rd road,
    ltd limited, corp corporation, co company, tv television, us usa"""
)
_SCALES = listed("celsius fahrenheit usd eur gbp")
_LOOK_ALIKE = 0.75  # As alike as "Mark" and "Mary".
_MAX_COMPARED = 20  # Capitalised words of each side, which keeps a long line quick.
_WORDS_OF_A_PERSON = 2
_PEOPLES = ("ese", "ish", "ian", "an", "i")
_ROOT_LETTERS = 4  # Shared by "Italy" and "Italian".


def name_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    lost, added = _missing(source, output), _missing(output, source)
    old = (_whole(source, place) for place in lost if is_name(source, place))
    new = (_whole(output, place) for place in added if is_name(output, place))
    # An opening word may be a name too, and NLI models take look-alike names for the same.
    for ours, theirs in product(lost[:_MAX_COMPARED], added[:_MAX_COMPARED]):
        if Indel.normalized_similarity(source.words[ours], output.words[theirs]) >= _LOOK_ALIKE:
            is_form = source.stems[ours] == output.stems[theirs]
            if not is_form and not _is_derived(source.words[ours], output.words[theirs]):
                return difference("name", "name", [source.written(ours)], [output.written(theirs)])
    return difference("name", "name", old, new, relation) or _cut_name(source, lost)


def _cut_name(source: Sentence, lost: list[int]) -> Flaw | None:
    """ "Mary Jones" may become "Jones", but a part of a longer title names another thing."""
    for place in lost[:_MAX_COMPARED]:
        words = _places_of_name(source, place) if is_name(source, place) else range(0)
        if len(words) > _WORDS_OF_A_PERSON and len({*words} - {*lost}) > 1:
            return Flaw("name", f"only a part of the name {shown(_whole(source, place))} is left")
    return None


def is_name(sentence: Sentence, place: int) -> bool:
    if not _is_capitalised(sentence, place):
        return False
    written = sentence.written(place).removesuffix("'s")
    has_inner_sign = any(x.isupper() or x.isdigit() for x in written[1:])
    return has_inner_sign or not sentence.opens(place)


def _whole(sentence: Sentence, place: int) -> str:
    """All of the name that a word is part of."""
    places = _places_of_name(sentence, place)
    return sentence.written(places[0], places[-1])


def _places_of_name(sentence: Sentence, place: int) -> range:
    first = last = place
    while first and is_name(sentence, first - 1):
        first -= 1
    while last + 1 < len(sentence.words) and is_name(sentence, last + 1):
        last += 1
    return range(first, last + 1)


def _is_capitalised(sentence: Sentence, place: int) -> bool:
    word = sentence.words[place]
    if not word[0].isalpha() or sentence.is_number(place) or word.startswith(MASK):
        return False
    written = sentence.written(place)
    if written == written.lower() and not any(map(str.isdigit, word)):
        return False
    if word in FUNCTION_WORDS:  # But for "US", "WHO" and the "A" of "vitamin A".
        is_letter = len(word) > 1 or not sentence.opens(place)
        return written.isupper() and is_letter and word not in ("i", "am", "ok")
    if sentence.word(place - 1) in ("°", "degrees"):
        return False
    is_unit = word in _SCALES or (word in UNITS and _follows_number(sentence, place))
    return not (is_unit or is_day(sentence, place))


def _follows_number(sentence: Sentence, place: int) -> bool:
    return sentence.is_number(place - 1) or sentence.is_number(place - 2)


def _missing(sentence: Sentence, other: Sentence) -> list[int]:
    """The places of the capitalised words that `other` has in no form."""
    places = [x for x in range(len(sentence.words)) if _is_capitalised(sentence, x)]
    known = {_SHORTENED.get(word, word).removesuffix("s") for word in other.words}
    words = {x: _SHORTENED.get(sentence.words[x], sentence.words[x]) for x in places}
    missing = [
        x for x in places if words[x].removesuffix("s") not in known or _is_letter(words[x], other)
    ]
    if not missing or _is_headline(sentence):
        return []
    acronyms = {initials for initials, _ in _initials(other)}
    shortened = {
        x for initials, run in _initials(sentence) if initials in other.vocabulary for x in run
    }
    roots = set(_peoples(other))
    return [
        x
        for x in missing
        if words[x] not in acronyms and x not in shortened and not _fits(sentence, x, roots)
    ]


def _is_letter(word: str, other: Sentence) -> bool:
    """The article does not stand for the "A" of "plan A"."""
    return word == "a" and "A" not in other.text[1:]


def _is_headline(sentence: Sentence) -> bool:
    """Capitals tell nothing where even the small words have them."""
    if any(word[0].islower() for word in sentence.text.split()):
        return False
    return not FUNCTION_WORDS.isdisjoint(sentence.words[1:])


def _initials(sentence: Sentence) -> Iterator[tuple[str, list[int]]]:
    """Of each name of several words, with their places."""
    places = (x for x, word in enumerate(sentence.words) if word != "of")
    for is_run, group in groupby(places, lambda x: _is_capitalised(sentence, x)):
        run = list(islice(group, _MAX_COMPARED))
        if is_run and len(run) > 1:
            yield "".join(sentence.words[x][0] for x in run), run


def _peoples(sentence: Sentence) -> Iterator[tuple[str, str]]:
    """The roots of the words that may be like "Italian", and of those like "from Italy"."""
    for place in range(len(sentence.words)):
        if (kind := _origin(sentence, place)) and _is_capitalised(sentence, place):
            yield kind, sentence.words[place][:_ROOT_LETTERS]


def _origin(sentence: Sentence, place: int) -> str:
    if sentence.word(place - 1) in ("from", "of", "in") or sentence.word(place + 1) == "'s":
        return "place"
    is_adjective = sentence.words[place].endswith(_PEOPLES) and sentence.is_content(place + 1)
    return "people" if is_adjective else ""


def _fits(sentence: Sentence, place: int, roots: set[tuple[str, str]]) -> bool:
    wanted = {"place": "people", "people": "place"}.get(_origin(sentence, place), "")
    return (wanted, sentence.words[place][:_ROOT_LETTERS]) in roots


def _is_derived(first: str, second: str) -> bool:
    """As "Recently" is from "Recent"."""
    shorter, longer = sorted((first, second), key=len)
    endings = ("ly", "ion", "ing", "ment", "al", "ers", "ness")
    return longer.endswith(endings) and longer.startswith(stem(shorter)[:-1])
