"""Gives each number one token and a value, however it is written."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from text_to_num import alpha2digit

from fairseq_para.entailment.english import listed
from fairseq_para.entailment.tokens import Token

_CARDINALS = listed(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion"""
)
_ORDINALS = listed(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth
    fiftieth sixtieth seventieth eightieth ninetieth hundredth thousandth"""
)
_SPELLED = _CARDINALS | _ORDINALS
_JOINTS = listed("- and point")
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6}
_SCALES |= {"billion": 10**9, "bn": 10**9, "trillion": 10**12}
_PARTS = {"half": 2, "quarter": 4, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8}
_PARTS |= {"tenth": 10}
_TIMES = {"once": 1, "twice": 2, "thrice": 3}
_DIGITS = re.compile(r"(-?[\d.,:/]*\d)(?:st|nd|rd|th)?")
_GROUPED = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
# Other zeros at either end tell things apart: agent 007, Python 3.10.
_AMOUNT = re.compile(r"-?(?:(?:0|[1-9]\d*)?(?:\.(?:\d*[1-9]|0+))?|[1-9]/[1-9]\d?)")
_MAX_DIGITS = 30
_MAX_WORDS = 24  # text2num takes quadratic time, and no number is longer.

Read = tuple[Fraction | str, int]  # A value, and the place after its last token.


def with_values(tokens: Sequence[Token]) -> list[Token]:
    words = [token.word for token in tokens]
    merged, place = [], 0
    while place < len(tokens):
        token, end = tokens[place], place + 1
        if found := _number(words, place):
            value, end = _extended(words, *found)
            token = Token(" ".join(words[place:end]), token.start, tokens[end - 1].end, value)
        merged.append(token)
        place = end
    return merged


def _number(words: Sequence[str], place: int) -> Read | None:
    word = words[place]
    if word.lstrip("-−.")[:1].isdecimal():
        return _from_digits(word), place + 1
    if len(word) == 1 and word.isnumeric() and unicodedata.name(word, "").startswith("VULGAR"):
        return Fraction(unicodedata.numeric(word)).limit_denominator(10), place + 1
    if word in _TIMES:
        return Fraction(_TIMES[word]), place + 1
    if word in ("dozen", "trillion"):
        return Fraction(_SCALES[word]), place + 1
    if word in ("half", "quarter") or (word in _PARTS and _is_share(words, place)):
        return Fraction(1, _PARTS[word]), place + 1
    return _from_words(words, place) if word in _SPELLED else None


def _is_share(words: Sequence[str], place: int) -> bool:
    return list(words[place - 1 : place + 2 : 2]) == ["a", "of"]


def _from_digits(word: str) -> Fraction | str:
    found = _DIGITS.fullmatch(word.replace("−", "-"))
    if not found:
        return word
    digits = found[1].removesuffix(":00")
    if _GROUPED.fullmatch(digits):
        digits = digits.replace(",", "")
    is_amount = 0 < len(digits) <= _MAX_DIGITS and _AMOUNT.fullmatch(digits)
    return Fraction(digits) if is_amount else digits


def _from_words(words: Sequence[str], place: int) -> Read | None:
    """The longest run of words from `place` that makes one number."""
    run: list[str] = []
    found = None
    for end, word in enumerate(words[place : place + _MAX_WORDS], place + 1):
        if word not in _SPELLED and word not in _JOINTS:
            break
        # The unit, in "a thirty-second delay".
        if word == "second" and run and words[place - 1 : place] in (["a"], ["an"]):
            break
        if word != "-":
            run.append(word)
        if word in _SPELLED:
            digits = alpha2digit(" ".join(run), "en", 0)
            if not _DIGITS.fullmatch(digits):
                break
            found = _from_digits(digits), end
    return found


def _extended(words: Sequence[str], value: Fraction | str, end: int) -> Read:
    """With what follows it in "two thirds", "two and a half" and "1.5 million"."""
    if isinstance(value, str):
        return value, end
    after = [*words[end : end + 3], "", "", ""]
    hyphens = int(after[0] == "-")
    part = after[hyphens] if value == 1 else after[hyphens][:-1] * after[hyphens].endswith("s")
    if part in _PARTS and value < _PARTS[part] and words[end - 1] not in _ORDINALS:
        value, end = value / _PARTS[part], end + hyphens + 1
    elif after[:2] == ["and", "a"] and after[2] in ("half", "quarter"):
        value, end = value + Fraction(1, _PARTS[after[2]]), end + 3
    elif value < 1 and after[0] == "a" and after[1] in _SCALES:
        end += 1
    for word in words[end : end + 2]:
        if word not in _SCALES:
            break
        value, end = value * _SCALES[word], end + 1
    return value, end
