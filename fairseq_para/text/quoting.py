"""How a value changes when it is copied into a target: its escapes, and perhaps its case.

That depends on the quotation mark that is open where the value stands, and the training targets
show which rule holds under each. Where they never had to, the rule of their dialect holds.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import NamedTuple

from fairseq_para.text.dialects import CODE, SHELL, SQL, XML, commonest_dialect
from fairseq_para.text.source import Pairs
from fairseq_para.text.tokens import NUMERAL, PIECE, is_word, pieces, plain_number, source_pieces

QUOTES = ('"', "'")
_PLACES = ("", *QUOTES)
_BREAKS = str.maketrans({"\n": "\\n", "\r": "\\r"})
_ESCAPES: dict[str, Callable[[str, str], str]] = {
    "none": lambda text, quote: text,
    "json": lambda text, quote: json.dumps(text, ensure_ascii=False)[1:-1],
    "doubled": lambda text, quote: text.replace(quote, 2 * quote) if quote else text,
    "backslash": lambda text, quote: re.sub(rf"[\\{quote}]", r"\\\g<0>", text).translate(_BREAKS),
    "shell": lambda text, quote: text.replace("'", "'\\''") if quote == "'" else text,
    "ascii json": lambda text, quote: json.dumps(text)[1:-1],
    "xml": lambda text, quote: escape(text, quote=bool(quote)),
    "plain numbers": lambda text, quote: NUMERAL.sub(lambda found: plain_number(found[0]), text),
}
_USUAL_ESCAPES = {"": "plain numbers", '"': "json", "'": "doubled"}
_OTHER_ESCAPES = {
    SQL: {'"': "doubled"},
    CODE: {"'": "backslash"},
    XML: dict.fromkeys(_PLACES, "xml"),
    SHELL: {"'": "shell"},
}
_CASES: dict[str, Callable[[str], str]] = {
    "kept": str,
    "lower": str.lower,
    "upper": str.upper,
    "title": lambda text: "".join(map(str.capitalize, pieces(text))),
}
# A notation's keywords meet a few source words by chance in any case, but values are many.
_MIN_GAIN_FROM_CASE, _MIN_WORDS_FOR_CASE = 2, 10
# Where more targets than this leave a mark open, it is an apostrophe or an inch and no quote.
_MAX_SHARE_LEFT_OPEN = 0.05


class Piece(NamedTuple):
    written: str
    original: str  # The piece of the source that it could be a copy of, or else empty.
    quote: str  # The one that is open where it stands.


@dataclass(frozen=True)
class Quoting:
    quotes: list[str] = field(default_factory=list)  # The marks that open and close strings.
    escapes: dict[str, str] = field(default_factory=dict)
    cases: dict[str, str] = field(default_factory=dict)
    dialect: str = ""

    @classmethod
    def fit(cls, pairs: Pairs) -> "Quoting":
        dialect = commonest_dialect(target for _, target in pairs)
        found = cls([*QUOTES], _USUAL_ESCAPES | _OTHER_ESCAPES.get(dialect, {}), dialect=dialect)
        found = replace(found, escapes=found._best_escapes(pairs))
        found = replace(found, quotes=found._closed_quotes(pairs))
        return replace(found, cases=found._best_cases(pairs))

    def write(self, text: str, quote: str) -> str:
        cased = _CASES[self.cases.get(quote, "kept")](text)
        return _ESCAPES[self.escapes.get(quote, "none")](cased, quote)

    def after(self, written: str, quote: str) -> str:
        """The quote that is open after a piece that was not copied."""
        if quote:
            return "" if written == quote else quote
        return written if written in self.quotes else ""

    def parse(self, source: Sequence[str], target: str) -> Iterator[Piece]:
        """The target's pieces. An escaped piece of the source, such as `\\"`, counts as one."""
        originals, copies = dict.fromkeys(source), dict[str, _Copies]()
        start, quote = 0, ""
        while found := PIECE.match(target, start):
            if quote not in copies:
                copies[quote] = _Copies.of(originals, partial(self.write, quote=quote))
            written = copies[quote].longest(target, start, found[0])
            following = self.after(written, quote)
            original = copies[quote].originals.get(written, "") if following == quote else ""
            yield Piece(written, original, quote)
            start, quote = start + len(written), following

    def _best_escapes(self, pairs: Pairs) -> dict[str, str]:
        """Under each quote, the rule that lets most characters be copied. Ties go to the usual."""
        telling = [pair for pair in pairs if _has_escapes(pair[0])]
        copied: Counter[tuple[str, str]] = Counter()
        for name in _ESCAPES:
            trial = replace(self, escapes=dict.fromkeys(_PLACES, name))
            for source, target in telling:
                for written, original, quote in {*trial.parse(source_pieces(source), target)}:
                    if _has_escapes(original):
                        copied[quote, name] += len(written)
        return {
            quote: max([usual, *_ESCAPES], key=lambda name: copied[quote, name])
            for quote, usual in self.escapes.items()
        }

    def _closed_quotes(self, pairs: Pairs) -> list[str]:
        left_open: Counter[str] = Counter()
        opened: Counter[str] = Counter()
        for source, target in pairs:
            if any(quote in target for quote in QUOTES):
                found = [*self.parse(source_pieces(source), target)]
                still_open = self.after(found[-1].written, found[-1].quote)
                opened.update({still_open, *(piece.quote for piece in found)})
                left_open[still_open] += 1
        return [x for x in QUOTES if left_open[x] < _MAX_SHARE_LEFT_OPEN * opened[x]]

    def _best_cases(self, pairs: Pairs) -> dict[str, str]:
        words: dict[tuple[str, str], set[str]] = {(x, y): set() for x in _PLACES for y in _CASES}
        for source, target in pairs:
            theirs = [*filter(is_word, pieces(source))]
            cased = {name: {*map(case, theirs)} for name, case in _CASES.items() if name != "title"}
            cased["title"] = {*map(str.capitalize, theirs)}
            for written, _, quote in self.parse((), target):
                for name in _CASES:
                    if written in cased[name]:
                        words[quote, name].add(written)
        cases = {}
        for quote in _PLACES:
            counts = {name: len(words[quote, name]) for name in _CASES}
            best = max(counts, key=counts.__getitem__)
            if counts[best] >= max(_MIN_WORDS_FOR_CASE, _MIN_GAIN_FROM_CASE * counts["kept"]):
                cases[quote] = best
        return cases


class _Copies(NamedTuple):
    """A source's pieces, by how they are written under one quote."""

    originals: dict[str, str]
    changed: list[str]  # Those that may be several pieces in a target.

    @classmethod
    def of(cls, source: dict[str, None], write: Callable[[str], str]) -> "_Copies":
        originals = {write(piece): piece for piece in source}
        changed = [x for x, piece in originals.items() if x != piece or plain_number(piece)]
        return cls(originals, changed)

    def longest(self, target: str, start: int, piece: str) -> str:
        if not self.changed:
            return piece
        return max([piece, *(x for x in self.changed if target.startswith(x, start))], key=len)


def _has_escapes(text: str) -> bool:
    is_plain = text.isascii() and text.isprintable() and not NUMERAL.search(text)
    return not is_plain or any(mark in text for mark in "\"'\\&<>")
