"""Numbers keep their values, units, bounds and frequencies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from fairseq_para.entailment.checks.flaw import Flaw, difference
from fairseq_para.entailment.checks.sentence import Sentence, phrases
from fairseq_para.entailment.checks.units import CURRENCY_SIGNS, PERIODS, UNITS, in_base_unit
from fairseq_para.entailment.english import PREPOSITIONS, listed, spellings

_BOUNDS = phrases(
    {
        "": "exactly, precisely",
        "about": """about, around, approximately, approx, roughly, circa, nearly, almost,
            estimated, estimated at, ~""",
        "at least": """at least, no less than, no fewer than, not less than, not fewer than,
            minimum, minimum of, ≥, > =""",
        "more than": """more than, over, above, greater than, higher than, longer than, older than,
            larger than, exceed, exceeds, exceeded, exceeding, in excess of, upwards of, >""",
        "at most": """at most, up to, no more than, not more than, no longer than, not exceed,
            not exceeding, maximum, maximum of, as many as, as much as, ≤, < =""",
        "less than": """less than, fewer than, under, below, lower than, shorter than,
            younger than, smaller than, <""",
    }
)
_LATE_BOUNDS = phrases(
    {
        "about": "or so",
        "at least": "or more, or above, or over, or older, or higher, or longer, and over, and up",
        "at most": "or less, or fewer, or below, or under, or younger, and under, at most",
    }
)
_ADVERBS = {"hourly": "hour", "daily": "day", "everyday": "day", "nightly": "night"}
_ADVERBS |= {"weekly": "week", "fortnightly": "fortnight", "monthly": "month", "yearly": "year"}
_ADVERBS |= {"annual": "year", "annually": "year"}
_TIME_BEFORE = spellings("within, after")
_TIME_AFTER = spellings("before ago earlier prior, after later afterwards")
_CHANGES = spellings("by, to")
_EACH = listed("per every each /")
_BEFORE_UNITS = listed("- ) o'clock more additional extra full business working calendar")
_RANGES = listed("- – to and or")
# These can stand for a number, but as often count nothing.
_LOOSE = listed("one once first second quarter zero")
_COUNTING = listed("one quarter zero")  # They do count before a unit.
_IMPLIED = {"single": 1, "both": 2, "pair": 2, "couple": 2, "double": 2, "doubled": 2, "duo": 2}
_IMPLIED |= {"triple": 3, "tripled": 3, "trio": 3}
_VAGUE = listed("dozens hundreds thousands millions billions")
_RATE_REACH = 4  # Tokens from the number to "a day", as in "2 tablets by mouth a day".


class Quantity(NamedTuple):
    text: str
    value: Fraction | str
    unit: str = ""
    bound: str = ""
    is_rate: bool = False
    is_loose: bool = False  # It may come and go, but not turn into another.
    side: str = ""  # It may be left unsaid, but not turned.
    bare: Fraction | str | None = None  # Its value without a unit: "12 years old" is "aged 12".


def quantity_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    ours, theirs = list(_quantities(source)), list(_quantities(output))
    lost, added = _unmatched(ours, theirs), _unmatched(theirs, ours)
    old, new = _telling(lost, added), _telling(added, lost)
    noun = "frequency" if any(x.is_rate for x in (old + new)[:1]) else "quantity"
    flaw = difference("number", noun, (x.text for x in old), (x.text for x in new), relation)
    return flaw or _side_flaw(ours, theirs)


def _side_flaw(ours: Sequence[Quantity], theirs: Sequence[Quantity]) -> Flaw | None:
    """As from "within 30 days" to "after 30 days", or from "rose by 5%" to "rose to 5%"."""
    sided = {(x.value, x.unit): x for x in theirs if x.side}
    same = {(x.value, x.unit, x.side) for x in theirs}
    for old in ours:
        new = sided.get((old.value, old.unit))
        if old.side and new and (old.value, old.unit, old.side) not in same:
            return difference("number", "quantity", [old.text], [new.text])
    return None


def _unmatched(ours: Sequence[Quantity], theirs: Sequence[Quantity]) -> list[Quantity]:
    bounds = defaultdict(set)
    for quantity in theirs:
        for key in _keys(quantity):
            bounds[key].add(quantity.bound)
    return [x for x in ours if not any(x.bound in bounds[key] for key in _keys(x))]


def _keys(quantity: Quantity) -> Iterator[tuple[Fraction | str, str, bool]]:
    """Two quantities are the same if they share a key."""
    yield quantity.value, quantity.unit, quantity.is_rate
    if quantity.bare is not None:
        yield quantity.bare, "", False
    if quantity.is_loose and quantity.unit:
        yield quantity.value, quantity.unit, True


def _telling(ours: Sequence[Quantity], theirs: Sequence[Quantity]) -> list[Quantity]:
    """A loose quantity counts only if one of its kind may have taken its place."""
    kinds = {bool(x.unit) for x in theirs if x.text.casefold() not in _IMPLIED}
    return [
        x
        for x in ours
        if not x.is_loose or (bool(x.unit) in kinds and x.text.casefold() not in _IMPLIED)
    ]


def _quantities(sentence: Sentence) -> Iterator[Quantity]:
    end = 0
    for place, word in enumerate(sentence.words):
        if place < end:
            continue
        if found := _rate(sentence, place) or _amount(sentence, place):
            quantity, end = found
            yield quantity
        elif word in _IMPLIED:
            yield Quantity(sentence.written(place), Fraction(_IMPLIED[word]), is_loose=True)
        elif word in _VAGUE:
            yield Quantity(sentence.written(place), word, is_loose=True)


def _rate(sentence: Sentence, place: int) -> tuple[Quantity, int] | None:
    """As in "daily", "per kg", "every 8 hours" and the end of "twice a week"."""
    word, after = sentence.words[place], place + 1
    count: Fraction | str = Fraction(1)
    if word in _ADVERBS:
        value, unit = in_base_unit(count, _ADVERBS[word])
        return Quantity(sentence.written(place), value, unit, is_rate=True), after
    if word not in _EACH and not (word in ("a", "an") and _follows_amount(sentence, place)):
        return None
    is_counted = sentence.is_number(after) or sentence.word(after) == "other"
    if word in _EACH and is_counted and sentence.word(after + 1) in UNITS:
        count, after = sentence.tokens[after].value or Fraction(2), after + 1
    unit = UNITS.get(sentence.word(after), "")
    if not unit or (word in ("a", "an") and unit not in PERIODS):
        return None
    value, unit = in_base_unit(count, unit)
    return Quantity(sentence.written(place, after), value, unit, is_rate=True), after + 1


def _follows_amount(sentence: Sentence, place: int) -> bool:
    before = sentence.word(place - 1)
    if before in PREPOSITIONS or before in ("and", "or", ",") or sentence.word(place + 2) == "ago":
        return False
    return before == "times" or any(map(sentence.is_number, range(place - _RATE_REACH, place)))


def _amount(sentence: Sentence, place: int) -> tuple[Quantity, int] | None:
    word, value = sentence.words[place], sentence.tokens[place].value
    is_article = word in ("a", "an") and sentence.word(place + 1) in UNITS
    if is_article:
        value = Fraction(1)
    if value is None:
        return None
    first = place - (sentence.word(place - 1) in CURRENCY_SIGNS)
    unit, end = _unit(sentence, place)
    if first < place:
        if unit == "m" and isinstance(value, Fraction):
            value *= 10**6
        unit = UNITS[sentence.words[first]]
    bound, first, last = _bound(sentence, first, end)
    is_loose = is_article or (word in _LOOSE and not bound and not (unit and word in _COUNTING))
    if is_loose and not is_article:
        unit, end, last = "", place + 1, place
    base, base_unit = in_base_unit(value, unit)
    bare = value if unit in ("year", "degree") and not is_article else None
    if unit == "percent" and value in (25, 50, 75):
        bare = Fraction(value) / 100
    side, first, last = _side(sentence, first, last, unit)
    text = sentence.written(first, last)
    return Quantity(text, base, base_unit, bound, False, is_loose, side, bare), end


def _side(sentence: Sentence, first: int, last: int, unit: str) -> tuple[str, int, int]:
    before, after = sentence.word(first - 1), sentence.word(last + 1)
    if unit in PERIODS and before != "within" and after in _TIME_AFTER:
        return _TIME_AFTER[after], first, last + 1
    sides = _TIME_BEFORE if unit in PERIODS else _CHANGES if unit else {}
    return (sides[before], first - 1, last) if before in sides else ("", first, last)


def _unit(sentence: Sentence, place: int) -> tuple[str, int]:
    """The unit of the number at `place`, and the place after both."""
    after, value = place + 1, sentence.tokens[place].value
    if sentence.word(after) in _RANGES:
        other = after + 1 + (sentence.word(after + 1) in CURRENCY_SIGNS)
        if sentence.is_number(other):  # In "5 to 10 mg", the unit is that of both.
            found = sentence.phrase_at(other + 1, UNITS)
            return found[0] if found else "", after
    if sentence.word(after) == "(" and sentence.is_number(after + 1):  # "Thirty (30) days".
        found = sentence.phrase_at(after + 3, UNITS)
        return found[0] if found else "", after
    is_share = isinstance(value, Fraction) and 0 < value < 1
    skipped = _BEFORE_UNITS | {"of", "a", "an"} if is_share else _BEFORE_UNITS
    while after < place + 3 and sentence.word(after) in skipped:
        after += 1
    found = sentence.phrase_at(after, UNITS)
    return (found[0], after + found[1]) if found else ("", place + 1)


def _bound(sentence: Sentence, first: int, end: int) -> tuple[str, int, int]:
    """The bound of the amount from `first` up to `end`, and the first and last tokens of both."""
    start = first - (sentence.word(first - 1) in ("a", "an"))
    if found := sentence.phrase_before(start, _BOUNDS):
        return found[0], start - found[1], end - 1
    for place in (end, end + 1):
        found = sentence.phrase_at(place, _LATE_BOUNDS)
        if found and not sentence.is_number(place + found[1]):
            return found[0], first, place + found[1] - 1
    return "", first, end - 1
