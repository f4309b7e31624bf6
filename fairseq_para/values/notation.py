"""What the training rows show of how targets are written, and the aligning of a row by that."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from fairseq_para.text.literals import literals_of
from fairseq_para.text.quoting import Piece, Quoting
from fairseq_para.text.source import Source, Span
from fairseq_para.text.spacing import Spacing
from fairseq_para.text.tokens import PLAIN_NUMBER, is_gap, normal, source_pieces
from fairseq_para.values.alignment import Aligned, Copy, locate, occurrences, shared_spans
from fairseq_para.values.numbers import Numbers
from fairseq_para.values.places import (
    BLANK,
    ELSEWHERE,
    KEY,
    NUMERAL,
    STRING,
    Field,
    Place,
    blank_places,
    fields,
)
from fairseq_para.values.slots import NUMBER, Slot


class Match(NamedTuple):
    """The characters that a value takes in a target, and in its source."""

    written: Span
    said: Span


class Parsed(NamedTuple):
    """A row in pieces. The target's know which of the source's they could be copies of."""

    source: Source
    said: list[str]
    said_edges: list[int]
    target: str
    pieces: list[Piece]
    edges: list[int]
    fields: list[Field]

    def within(self, start: int, end: int) -> range:
        """The target's pieces in a span of its characters."""
        return range(bisect_left(self.edges, start), bisect_right(self.edges, end) - 1)

    def keys(self) -> list[int]:
        return [n for x in self.fields if x.kind == KEY for n in self.within(x.start, x.end)]


@dataclass(frozen=True)
class Notation:
    quoting: Quoting = field(default_factory=Quoting)
    spacing: Spacing = field(default_factory=Spacing)
    numbers: Numbers = field(default_factory=Numbers)
    writes_keys: bool = False  # So a key is never copied, even where a source has that word.
    keywords: list[str] = field(default_factory=list)  # No unquoted value begins or ends with one.
    slots: list[Slot] = field(default_factory=list)
    is_typed: bool = False  # Free text has no slots, and format 3 has them only `ELSEWHERE`.
    is_tree: bool = False  # Its targets hold all the words of their sources.
    forms: list[str] = field(default_factory=list)  # The only skeletons allowed, if there are any.
    longest_wording: int = 0  # The most tokens in a row that a source has outside its values.

    def slot_at(self, place: Place) -> Slot | None:
        """For a copy. The third item of a list is like the second, if training had only two.

        A name that training had takes no value in other quotes than it had there.
        """
        places = [place, *(place._replace(number=n) for n in reversed(range(place.number)))]
        if not place.name or place.name not in self._slot_names:
            places.append(ELSEWHERE._replace(quote=place.quote))
        return next((self.slots_by_place[x] for x in places if x in self.slots_by_place), None)

    @cached_property
    def _slot_names(self) -> frozenset[str]:
        return frozenset(() if self.is_tree else (slot.place.name for slot in self.slots))

    @cached_property
    def slots_by_place(self) -> dict[Place, Slot]:
        return {slot.place: slot for slot in self.slots}

    def spelled(self, text: str, quote: str) -> str:
        """A stretch of a source, as a target has it."""
        if self.spacing.splits_tokens:
            text = "".join(piece for piece, _ in self.spacing(source_pieces(text)))
        return self.quoting.write(text, quote)

    def parse(self, source: Source, pieces: Sequence[str], target: str) -> Parsed:
        """`pieces` are those of the source's text."""
        spaced = [*self.spacing(pieces)]
        said, said_edges = [x for x, _ in spaced], [0, *accumulate(size for _, size in spaced)]
        found = [*self.quoting.parse(said, target)]
        edges = [0, *accumulate(len(piece.written) for piece in found)]
        written = fields(target, self.quoting.quotes) if self.quoting.escapes else []
        return Parsed(source, said, said_edges, target, found, edges, written)

    def align(self, row: Parsed) -> Aligned:
        matches = self.copied(row, self.copied(row, self.matches(row), keeps_quoted=True))
        text = skeleton(row.target, matches)
        placed = zip(matches, blank_places(text, self.quoting.quotes), strict=True)
        copies = (Copy(*row.source.tokens_in(*match.said), place) for match, place in placed)
        tokens = literals_of(text, BLANK)
        return Aligned(row.source, [next(copies) if x == BLANK else x for x in tokens])

    def copied(self, row: Parsed, matches: list[Match], keeps_quoted: bool = False) -> list[Match]:
        """Less the values that their slot writes itself, and what stands in no slot.

        Unquoted ones go first, since a word that is written may name the slot of the next value.
        """

        def is_copied(match: Match, place: Place) -> bool:
            slot, value = self.slot_at(place), row.target[slice(*match.written)]
            if place.quote and keeps_quoted:
                return True
            if slot and slot.kind == NUMBER:
                return bool(PLAIN_NUMBER.fullmatch(value))
            return slot is not None and (slot.is_pointed or value not in slot.written)

        if not self.is_typed:
            return matches
        places = blank_places(skeleton(row.target, matches), self.quoting.quotes)
        return [x for x, place in zip(matches, places, strict=True) if is_copied(x, place)]

    def matches(self, row: Parsed) -> list[Match]:
        """Whole strings that the source has, then the longest runs of pieces, then numbers."""
        originals = [piece.original for piece in row.pieces]
        found: dict[Span, list[Span]] = {}
        whole = [x for x in row.fields if self.is_typed and x.kind in (STRING, NUMERAL)]
        for _, place, start, end in (x for x in whole if x.kind == STRING):
            if places := self._places_of_string(row, start, end, place.quote):
                found[start, end] = places
        taken = [n for span in found for n in row.within(*span)]
        for number in (*taken, *(row.keys() if self.writes_keys else ())):
            originals[number] = ""
        for first, past in shared_spans(row.said, originals, self.inside_only):
            places = [*occurrences(originals[first:past], row.said)]
            spans = [(row.said_edges[a], row.said_edges[b]) for a, b in places]
            found[row.edges[first], row.edges[past]] = spans
        for _, _, start, end in (x for x in whole if x.kind == NUMERAL):
            touched = [(a, b) for a, b in found if a < end and start < b]
            places = self._places_of_number(row, start, end)
            if places and all(start <= a and b <= end for a, b in touched):
                found = {x: y for x, y in found.items() if x not in touched} | {
                    (start, end): places
                }
        shown = {x: [y for y in found[x] if _has_tokens(row.source, y)] for x in sorted(found)}
        shown = {span: places for span, places in shown.items() if places}
        return [*map(Match, shown, locate([*shown.values()]))]

    def _places_of_string(self, row: Parsed, start: int, end: int, quote: str) -> list[Span]:
        """Where it is typed exactly so, or else in another way."""
        said = [n for n, piece in enumerate(row.said) if not is_gap(piece)]
        pieces = (row.pieces[n].original or row.pieces[n].written for n in row.within(start, end))
        wanted = [normal(piece) for piece in pieces if not is_gap(piece)]
        places = occurrences(wanted, [normal(row.said[n]) for n in said])
        spans = [(row.said_edges[said[a]], row.said_edges[said[b - 1] + 1]) for a, b in places]
        text, value = row.source.text, row.target[start:end]
        exact = [(a, b) for a, b in spans if self.spelled(text[a:b], quote) == value]
        return exact or spans or self._places_of_number(row, start, end)

    def _places_of_number(self, row: Parsed, start: int, end: int) -> list[Span]:
        value = row.target[start:end]
        if not PLAIN_NUMBER.fullmatch(value):
            return []
        padded = (n for n, x in enumerate(row.said) if x.startswith("0") and x.lstrip("0") == value)
        within = [(row.said_edges[n], row.said_edges[n + 1]) for n in padded]  # As in 7:05.
        return [*self.numbers.places_of(value, row.source.text)] or within

    @cached_property
    def inside_only(self) -> Container[str]:
        return _KeywordsAndGaps(self.keywords)


class _KeywordsAndGaps(frozenset[str]):
    def __contains__(self, piece: object) -> bool:
        return not piece or super().__contains__(piece) or is_gap(piece)


def _has_tokens(source: Source, span: Span) -> bool:
    """A model cannot point at what is hidden from it."""
    first, past = source.tokens_in(*span)
    return first < past


def skeleton(target: str, matches: Sequence[Match]) -> str:
    return BLANK.join(_between(target, matches))


def _between(target: str, matches: Sequence[Match]) -> Iterator[str]:
    done = 0
    for (start, end), _ in matches:
        yield target[done:start]
        done = end
    yield target[done:]
