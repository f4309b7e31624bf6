"""Where a value really begins and ends, given the tokens that a decoder pointed at.

A model sees tokens, and can point at `000` in `1 000` or leave the full stop off `D.C.`. Each
*mend* moves the edges to those of the whole thing. A slot goes without the mends that would have
spoiled its training values, as the one for `5:30` would in `time(5, 30)`.
"""

from collections.abc import Iterator
from functools import lru_cache

import regex

from fairseq_para.text.source import Span
from fairseq_para.text.tokens import UNSPACED, is_word, normal
from fairseq_para.values.numbers import Numbers
from fairseq_para.values.slots import BARE, TEXT, Slot

_WORDS = regex.compile(r"\w(?:.*\w)?", regex.S)
_ADDRESS = regex.compile(
    r"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+"
    r"|\b(?:https?://|www\.)(?:[^\s<>\"“”()]|\([^\s()]*\))+(?<![.,;:?!'’])",
    regex.I,
)
_QUOTED = regex.compile(r"(?<!\w)[\"“„«]\s*+([^\"“”„«»]*[^\s\"“”„«»])\s*[\"”“»](?!\w)")
# A text may be a part of `Paris,France` or `either/or`. An unquoted name ends only at a space.
_LETTERS = rf"[\w--[{UNSPACED}]]++"
_JOINED = regex.compile(rf"[@#^]?{_LETTERS}(?:(?:[-–]|['’](?!s\b)){_LETTERS})*+[#+%]*+", regex.V1)
_NAME = regex.compile(
    rf"""(?![(\["'“‘`«<])[^\s{UNSPACED}]+?"""
    rf"""(?=(?:['’]s)?[.,;:!?…)\]"'”’`»>]{{,9}}+(?![^\s{UNSPACED}]))"""
)
_TITLE = regex.compile(r"(?:St|Mt|Ft|Dr|Mr|Mrs|Ms|Prof)\. ?\p{Lu}\w+")
_ABBREVIATION = regex.compile(
    r"(?<=(?<![\w.])(?:(?:\p{L}\.)+\p{L}|inc|ltd|corp|(?-i:Co)|jr|sr|st|bros|ph\.d))\.(?!\.)"
    r"|,? (?:(?:inc|ltd|corp|jr)\.|(?-i:Inc|Ltd|Corp|Jr)\b)",
    regex.I,
)
_PAIRS = {"(": ")", "[": "]", "{": "}", "“": "”", '"': '"'}

Mend = tuple[str, Span]  # Its name, and the new edges.


def mends(text: str, span: Span, numbers: Numbers, slot: Slot) -> Iterator[Mend]:
    """Those that apply, the surest first."""
    (start, end), takes_text = span, slot.kind in (TEXT, BARE)
    first, last = words.span() if (words := _WORDS.search(text, start, end)) else span
    for found in _matches(_ADDRESS, text):
        if found.start() <= first and last <= found.end():
            yield "address", found.span()
        elif found.start() < end < found.end():
            yield "end of an address", (start, found.end())
    for found in _matches(_QUOTED, text):
        if (words := _WORDS.search(text, *found.span(1))) and words.span() == (first, last):
            yield "quoted", found.span(1)
        elif takes_text and found.start() < first < last < found.end() and found[0] != text:
            yield "within quotes", found.span(1)
    for a, b in numbers.find(text):
        if a < start < b or a < end < b:
            left_out = f"{text[a:start]}…{text[end:b]}".casefold()
            if " " in left_out and is_word(text[start:a] + text[b:end]):
                continue  # The 2 of "Terminal 2 300 people" is a part of a name.
            yield regex.sub(r"\d+", "0", left_out), (min(a, start), max(b, end))
    for found in _matches(_NAME if slot.is_one_word else _JOINED, text) if takes_text else ():
        for at in (at for at in span if found.start() < at < found.end()):
            between = "".join(map(_kind_of, text[at - 1 : at + 1]))
            if at == start:
                yield f"{between}…", (found.start(), end)
            else:
                yield f"…{between}", (start, found.end())
    if title := _TITLE.match(text, start):
        yield "title", (start, max(end, title.end()))
    if abbreviation := _ABBREVIATION.match(text, end):
        yield "abbreviation", (start, abbreviation.end())
    for opener, closer in _PAIRS.items():
        marks = [x for x in text[start:end] if x in (opener, closer)]
        if len(marks) % 2 and marks[-1] == opener and text.startswith(closer, end):
            yield "pair", (start, end + 1)


@lru_cache(2**5)  # Each value of each candidate asks about the same text.
def _matches(pattern: regex.Pattern, text: str) -> list[regex.Match]:
    return [*pattern.finditer(text)]


def _kind_of(character: str) -> str:
    return "0" if character.isdigit() else "a" if character.isalpha() else normal(character)


def whole(text: str, span: Span, numbers: Numbers, slot: Slot) -> Span:
    """An address or a quotation is all of the value. Other mends add up."""
    start, end = span
    for name, found in mends(text, span, numbers, slot):
        if name in slot.unmended:
            continue
        if name in ("address", "quoted"):
            return found
        start, end = min(start, found[0]), max(end, found[1])
    return start, end
