"""Days and times stay the same, and "by Friday" does not become "on Friday"."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fairseq_para.entailment.checks.flaw import Flaw, difference
from fairseq_para.entailment.checks.sentence import Sentence, phrases
from fairseq_para.entailment.checks.units import UNITS
from fairseq_para.entailment.english import listed, spellings

_DAYS = spellings(
    """monday mondays mon, tuesday tuesdays tue tues, wednesday wednesdays wed,
    thursday thursdays thu thurs, friday fridays fri, saturday saturdays sat, sunday sundays,
    january jan, february feb, march mar, april apr, may, june jun, july jul, august aug,
    september sep sept, october oct, november nov, december dec,
    today, tonight, tomorrow, yesterday, noon midday, midnight"""
)
_ALSO_WORDS = listed("may march august mar sat wed")
_SPANS = listed("week weekend month year night morning afternoon evening")
_SHIFTS = spellings("next coming upcoming following, last previous past, this current")
_TIMES_OF_DAY = spellings("morning, afternoon, evening night tonight")
_SAME_DAYS = {"this evening": "tonight", "this night": "tonight"}
# A preposition with several senses fits any other that shares one.
_SENSES = phrases(
    {
        "by": "by, no later than, not later than, on or before",
        "before": "before, prior to, ahead of, earlier than",
        "after": "after, later than, past",
        "until": "until, till, up to",
        "until at": "to, through, and, -, –",
        "since": "since, no earlier than",
        "since at": "from, between, as of, starting, beginning, starting on, beginning in",
    }
)
_DEADLINES = listed("deadline due latest")
_INSIDE = listed("the of , end start this next last early late mid")
_MAX_TOKENS = 8  # As in "the end of Friday, the 5th of May".


class Date(NamedTuple):
    key: str
    senses: frozenset[str]
    text: str
    is_number: bool  # Its value is for the check of quantities to compare.


def date_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    ours, theirs = list(_dates(source)), list(_dates(output))
    lost, added = _unmatched(ours, theirs), _unmatched(theirs, ours)
    return difference("date", "date", lost, added, relation) or _time_of_day_flaw(source, output)


def _time_of_day_flaw(source: Sentence, output: Sentence) -> Flaw | None:
    """Such a word may come and go, since "7 am" can be "7 in the morning"."""
    ours, theirs = (sorted(x.vocabulary & _TIMES_OF_DAY.keys()) for x in (source, output))
    if not (ours and theirs) or {*map(_TIMES_OF_DAY.get, ours)} & {*map(_TIMES_OF_DAY.get, theirs)}:
        return None
    return difference("date", "time", ours, theirs)


def is_day(sentence: Sentence, place: int) -> bool:
    word = sentence.word(place)
    if word not in _ALSO_WORDS:
        return word in _DAYS
    if sentence.written(place).istitle() and not sentence.opens(place):
        return True
    if word in ("sat", "wed", "mar"):
        return False
    before, after = sentence.word(place - 1), sentence.word(place + 1)
    return after[:1].isdigit() or before in ("in", "of", "until", "since", "next", "last")


def _unmatched(ours: list[Date], theirs: list[Date]) -> Iterator[str]:
    senses: dict[str, set[str]] = defaultdict(set)
    for date in theirs:
        senses[date.key] |= date.senses
    for date in ours:
        if not date.senses & senses[date.key] and (senses[date.key] or not date.is_number):
            yield date.text


def _dates(sentence: Sentence) -> Iterator[Date]:
    plain = "at by" if sentence.vocabulary & _DEADLINES else "at"
    for place in range(len(sentence.words)):
        if key := _key(sentence, place):
            first = _first_token(sentence, place)
            senses, size = sentence.phrase_before(first, _SENSES) or (plain, 0)
            if not size and sentence.word(first - 1) in ("on", "in", "at"):
                size = 1
            text = sentence.written(first - size, place)
            yield Date(key, listed(senses), text, sentence.is_number(place))


def _key(sentence: Sentence, place: int) -> str:
    word, shift = sentence.words[place], _SHIFTS.get(sentence.word(place - 1), "")
    if sentence.is_number(place):
        unit = UNITS.get(sentence.word(place + 1))
        is_year = len(word) == 4 and "1000" <= word < "2200" and not unit
        is_time = ":" in word or unit in ("am", "pm") or sentence.word(place + 1) == "o'clock"
        return sentence.stems[place] if is_year or is_time else ""
    if word in _SPANS and shift:
        return _SAME_DAYS.get(f"{shift} {word}", f"{shift} {word}")
    if not is_day(sentence, place):
        return ""
    return (
        f"last {_DAYS[word]}" if shift == "last" else f"{'next ' * (shift == 'next')}{_DAYS[word]}"
    )


def _first_token(sentence: Sentence, place: int) -> int:
    """One preposition governs all the parts of "by 5 pm on Friday, 3 May"."""
    first = place
    for earlier in range(place - 1, max(-1, place - 1 - _MAX_TOKENS), -1):
        word = sentence.words[earlier]
        is_part = is_day(sentence, earlier) or word in ("am", "pm", "o'clock")
        if is_part or sentence.is_number(earlier) or word in _SHIFTS or word in ("the", "end"):
            first = earlier
        elif word not in _INSIDE and not (word in ("on", "at") and _ends_date(sentence, earlier)):
            break
    return first


def _ends_date(sentence: Sentence, place: int) -> bool:
    return sentence.word(place - 1) in ("am", "pm", "o'clock") or is_day(sentence, place - 1)
