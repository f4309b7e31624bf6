"""Finds the whole of each number in a text, and reads it. text2num reads number words."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import regex
from text_to_num import alpha2digit

from fairseq_para.text.source import Pairs, Span
from fairseq_para.text.tokens import PLAIN_NUMBER, split

_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")
# For each decimal mark: 1,000.5 and 1,00,000.5, and then 1.000,5.
_GROUPED = {
    ".": r"[^\D0]\d{0,2}(?:,\d{3})+|[^\D0]\d?(?:,\d\d)+,\d{3}",
    ",": r"[^\D0]\d{0,2}(?:\.\d{3})+",
}
_SUFFIXES = {"k": 10**3, "bn": 10**9}
_MAX_CHARACTERS = 100  # Of a number, and of an exponent's digits written out.
_FITTED_ROWS = 200
_LEAD_OF_ENGLISH = 2  # Rows. Its words are numbers elsewhere by chance, as "due" is in Italian.
# While a number is looked for, each letter of a number word is hidden behind one of these.
_SMALL, _SCALE, _ORDINAL = "\x01\x02\x03"
_AS_IN_ASCII = str.maketrans("．，٫٬－−–_\x01\x02\x03", ".,.,---'   ")
_DIGITS = r"(?:\d{1,3}(?:(?:\s+|['’])\d{3})+(?!\d)|\.?\d+)(?:[.,:/^]\d+)*(?:e[-+]?\d+)?"
_WORDS = rf"(?:[{_SMALL}{_SCALE}]+(?:-|\s+|(?<={_SCALE}) and | point )(?=[\x01-\x03]))*[\x01-\x03]+"
# What changes a number in a way that is not read. The "m" of "5m" may as well be for metres.
_UNREAD_BEFORE = (
    r"\b(?:(?:half|quarter)(?: of)?(?: an?)?|few|several|couple(?: of)?)\s+(?=\x02)"
    r"|\bpoint\s+(?=\x01)"
)
_UNREAD_AFTER = (
    r"\s*(?:\p{No}+|[万萬億亿千百]+|(?:m|mn|mil|b|grand|lakhs?|crores?|dozen|below \x01+)(?!\w))"
    r"|\s+(?:(?:and )?\d+/\d+|and a (?:half|quarter)\b|(?:third|quarter|fifth|eighth|tenth)s\b)"
    rf"|(?<={_SCALE}),?\s+(?:and )?(?:{_DIGITS}|[\x01-\x03]+)|[\s-]{_SCALE}+"
    r"|\p{Latin}{1,2}\d+"
)
# It takes in what cannot be read, such as 1/2 and 1,2,3, so that no part passes for a number.
_NUMBER = regex.compile(
    rf"(?<![\p{{Latin}}\d'.](?<!\W'))(?P<before>{_UNREAD_BEFORE})?"
    r"(?P<sign>(?:(?<![\w)\]\p{Dash}])-|\b(?:minus|negative)\s+)(?:\p{Sc}\s?)?)?"
    rf"(?:(?P<digits>{_DIGITS})(?:\s?(?P<suffix>k|bn)\b|(?P<scale>(?:\s*{_SCALE}+)+))?"
    rf"|(?P<words>{_WORDS}))(?P<after>{_UNREAD_AFTER})*",
    regex.I,
)


@dataclass(frozen=True)
class Numbers:
    language: str = "en"  # Of number words.
    has_decimal_comma: bool = False  # This decides only what can be read both ways, as 1,000 can.

    @classmethod
    def fit(cls, pairs: Pairs) -> "Numbers":
        """The way of reading that finds most of the targets' numbers in their sources."""
        rows = [(x, found) for x, y in pairs if (found := {*PLAIN_NUMBER.findall(y)} - {*split(x)})]

        def count(way: Numbers) -> int:
            found = (any(way.places_of(x, text)) for text, its in rows[:_FITTED_ROWS] for x in its)
            return sum(found) + _LEAD_OF_ENGLISH * (way.language == "en")

        best = max(map(cls, _LANGUAGES), key=count)
        return max(best, cls(best.language, True), key=count)

    def find(self, text: str) -> dict[Span, str]:
        """Each number as a program writes it, or empty if it cannot be read."""
        return _numbers_in(text, self)

    def places_of(self, number: str, text: str) -> Iterator[Span]:
        wanted = Decimal(number)
        return (span for span, x in self.find(text).items() if x and Decimal(x) == wanted)

    def _read(self, found: regex.Match, text: str) -> str:
        """`text` still has the words that `found` has hidden."""
        digits, suffix, scale, words = (
            text[slice(*found.span(x))] for x in ("digits", "suffix", "scale", "words")
        )
        if found["before"] or found["after"] or len(found[0]) > _MAX_CHARACTERS:
            return ""
        value = self._from_digits(digits) if digits else _from_words(words, self.language)
        factor = _from_words(scale, self.language) if scale else _SUFFIXES.get(suffix.lower(), 1)
        if value is None or factor is None or abs(value.adjusted()) > _MAX_CHARACTERS:
            return ""
        value = value if factor == 1 else (value * factor).normalize()
        return f"{'-' * bool(found['sign'] and value)}{value:f}"

    def _from_digits(self, digits: str) -> Decimal | None:
        digits = regex.sub(r"[\s'’]", "", digits)
        for mark, group in (",.", ".,") if self.has_decimal_comma else (".,", ",."):
            if regex.fullmatch(
                rf"(?:\d*|{_GROUPED[mark]})(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?", digits
            ):
                with suppress(ArithmeticError):  # An exponent past all limits.
                    return Decimal(digits.replace(group, "").replace(mark, "."))
        return None


@lru_cache(2**10)
def _numbers_in(text: str, numbers: Numbers) -> dict[Span, str]:
    def hidden(word: regex.Match) -> str:
        return _kind_of(word[0].lower(), numbers.language) * len(word[0]) or word[0]

    masked = regex.sub(r"\p{L}+", hidden, text := text.translate(_AS_IN_ASCII))
    return {found.span(): numbers._read(found, text) for found in _NUMBER.finditer(masked)}


@lru_cache(2**14)
def _kind_of(word: str, language: str) -> str:
    """A "second" is far more often the unit."""
    if word == "second" or len(word) > _MAX_CHARACTERS or not word.isalpha():
        return ""
    digits = alpha2digit(word, language, 0)
    if not digits[0].isdecimal():
        return ""
    return _SCALE if regex.fullmatch("100+", digits) else _SMALL if digits.isdecimal() else _ORDINAL


def _from_words(words: str, language: str) -> Decimal | None:
    digits = alpha2digit(" ".join(words.split()), language, 0)
    found = regex.fullmatch(r"(\d+(?:[.,]\d+)?)\D*", digits)
    return Decimal(found[1].replace(",", ".")) if found and " " not in found[0] else None
