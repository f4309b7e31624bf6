"""The places in a target at which a value can stand, read off the text before each.

A *skeleton* is a target with `BLANK` for each copied value. Training rows and a model's outputs are
read by this one function, so a slot is the same place in both.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from fairseq_para.text.dialects import dialect_of

BLANK = "\0"  # No reader lets it into a text.
KEY, STRING, NUMERAL, WORD = "key", "string", "numeral", "word"
_OPENS, _CLOSED = regex.compile(r"\s*[(\[{]"), regex.compile(r"(?<=[)\]}]\s*)")
# What follows a key or a function's name, and what follows an argument.
_AFTER_A_KEY = {STRING: regex.compile(r"\s*:"), WORD: regex.compile(r"\s*=|[:(]")}
_AFTER_AN_ARGUMENT = regex.compile(r"\s*[,)\]}]")


class Place(NamedTuple):
    name: str = ""  # The last key or word before it, such as `city` in `"city": "…"`.
    number: int = 0  # Of the values between that and itself, as in `move(…, …)`.
    quote: str = ""
    # For a value within a string that is itself a program, as in `{"sql": "SELECT * FROM …"}`.
    inner_dialect: str = ""
    inner_quote: str = ""

    @property
    def is_bare(self) -> bool:
        return not (self.inner_quote if self.inner_dialect else self.quote)


# A parse tree also copies the words between its brackets. They are the wording, and in no slot.
BETWEEN = Place(number=-1)
ELSEWHERE = Place(number=-2)  # Any place that has no slot of its own.


class Field(NamedTuple):
    """A blank, or something that the target writes. A string's field is without its quotes."""

    kind: str
    place: Place
    start: int
    end: int


def fields(skeleton: str, quotes: Sequence[str]) -> list[Field]:
    return _known_fields(skeleton, (*quotes,))


@lru_cache(2**10)  # Many rows have one skeleton.
def _known_fields(skeleton: str, quotes: tuple[str, ...]) -> list[Field]:
    return [*_fields(skeleton, quotes)]


def _fields(skeleton: str, quotes: tuple[str, ...]) -> Iterator[Field]:
    name, number = "", 0
    for found in _pattern(quotes).finditer(skeleton):
        kind, quote = found.lastgroup, found["quote"] or ""
        (start, end), place = found.span(kind), Place(name, number, quote)
        text, after = found[kind], found.end()
        is_key = kind in _AFTER_A_KEY and bool(_AFTER_A_KEY[kind].match(skeleton, after))
        if kind == "blank":
            is_between = _OPENS.match(skeleton, end) or _CLOSED.match(skeleton, start)
            yield Field(BLANK, BETWEEN if is_between else place, start, end)
        elif text != BLANK:
            yield Field(KEY if is_key else kind, place, start, end)
        if kind == STRING:
            blanks = (at for at in range(start, end) if skeleton[at] == BLANK)
            yield from (Field(BLANK, _within(place, text, x - start), x, x + 1) for x in blanks)
        is_keyword = kind == WORD and not _AFTER_AN_ARGUMENT.match(skeleton, after)
        is_name = is_keyword or (is_key and BLANK not in text)
        name, number = (text, 0) if is_name else (name, number + 1)


def _within(place: Place, string: str, at: int) -> Place:
    if not (dialect := dialect_of(string)):
        return place
    quote = ""
    for mark in regex.findall("[\"']", string[:at].replace(2 * place.quote, place.quote)):
        quote = "" if mark == quote else quote or mark
    return place._replace(inner_dialect=dialect, inner_quote=quote)


def blank_places(skeleton: str, quotes: Sequence[str]) -> list[Place]:
    return [field.place for field in fields(skeleton, quotes) if field.kind == BLANK]


@cache
def _pattern(quotes: tuple[str, ...]) -> regex.Pattern:
    opening = f"[{''.join(quotes)}]" if quotes else "(?!)"
    return regex.compile(
        rf"(?P<quote>{opening})(?P<{STRING}>(?:\\.|'\\''|(?P=quote){{2}}|(?!(?P=quote)).)*+)(?P=quote)?"
        rf"|(?P<blank>{BLANK})"
        rf"|(?P<{NUMERAL}>(?<![\w.])-?[0-9]+(?:\.[0-9]+)?(?![\w]|\.\w))"
        rf"|(?P<{WORD}>\w+(?:[-.#]\w+)*)",
        regex.S,
    )
