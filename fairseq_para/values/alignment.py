"""A row, aligned once: its target as written tokens, and copies that point into its source.

Training, swapping, tagging, augmentation and the report each read an `Aligned`, and a decoder's
output is one too. A target without its values is its *frame*, and a source without them its
*wording*. Which words are copied is learned from the rows, so this knows no notation.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from fairseq_para.text.source import Span, Tokens
from fairseq_para.values.places import BLANK, Place, blank_places

MIN_FILLINGS = 5  # Fewer fillings of a frame may share a word by chance.
MAX_FRAMES = 50_000  # Free text has a frame for each row, and must not be held in memory.

Words = tuple[str, ...]  # The tokens of one value.
Frame = tuple[str | int, ...]  # Tokens, and the number of each value in its place.


class Copy(NamedTuple):
    """A value: the source's tokens from `start` to just before `end`."""

    start: int
    end: int
    slot: Place = Place()


Part = str | Copy


class Aligned(NamedTuple):
    source: Tokens
    parts: Sequence[Part]

    def copies(self) -> list[Copy]:
        """The first copy of each value. Their order numbers the values."""
        first: dict[Span, Copy] = {}
        for part in self.parts:
            if isinstance(part, Copy):
                first.setdefault(part[:2], part)
        return [*first.values()]

    def values(self) -> list[Words]:
        return [(*self.source[start:end],) for start, end, _ in self.copies()]

    def frame(self) -> Frame:
        numbers: dict[Span, int] = {}
        return tuple(
            x if isinstance(x, str) else numbers.setdefault(x[:2], len(numbers)) for x in self.parts
        )

    def wording(self) -> Frame:
        """A value that overlaps an earlier one in the source is not in it."""
        wording, done = list[str | int](), 0
        for number, copy in sorted(enumerate(self.copies()), key=lambda x: (x[1].start, -x[1].end)):
            if copy.start >= done:
                wording += [*self.source[done : copy.start], number]
                done = copy.end
        return (*wording, *self.source[done:])

    def tokens(self) -> list[str]:
        """The target for a decoder that copies token by token."""
        return [x for part in self.parts for x in self.tokens_of(part)]

    def tokens_of(self, part: Part) -> Tokens:
        return [part] if isinstance(part, str) else self.source[part.start : part.end]

    def reworded(self, wording: Frame, values: Sequence[Words]) -> "Aligned":
        """The same frame for another source. `wording` must hold every value."""
        source, spans = list[str](), dict[int, Span]()
        for part in wording:
            if isinstance(part, int):
                spans[part] = len(source), len(source) + len(values[part])
            source += values[part] if isinstance(part, int) else [part]
        numbered = zip(self.parts, self.frame(), strict=True)
        parts = [x if isinstance(x, str) else Copy(*spans[int(n)], x.slot) for x, n in numbered]
        return Aligned(source, parts)


def fill(frame: Frame, values: Sequence[Words]) -> list[str]:
    return [x for part in frame for x in (values[part] if isinstance(part, int) else [part])]


def blanked(tokens: Tokens, values: Sequence[Words]) -> Frame:
    """A text that has no target of its own, such as a paraphrase, less another row's values."""
    frame: list[str | int] = [*tokens]
    for number in sorted(range(len(values)), key=lambda number: -len(values[number])):
        while found := next(occurrences(values[number], frame), None):
            frame[slice(*found)] = [number]
    return (*frame,)


def align_tokens(source: Tokens, target: Tokens, keywords: Container[str] = ()) -> Aligned:
    """For a target in the same tokens as its source."""
    spans = [*shared_spans(source, target, keywords)]
    found = locate([[*occurrences(target[start:end], source)] for start, end in spans])
    words = [*target]
    for start, end in reversed(spans):
        words[start:end] = [BLANK]
    places = blank_places(" ".join(words), ())
    copies = (Copy(*span, place) for span, place in zip(found, places, strict=True))
    return Aligned(source, [next(copies) if word == BLANK else word for word in words])


def shared_spans(source: Tokens, target: Tokens, keywords: Container[str]) -> Iterator[Span]:
    """The longest spans of the target that the source has too, with no keyword at either end."""
    places, end = defaultdict(list), 0
    for place, token in enumerate(source):
        places[token].append(place)
    for start, token in enumerate(target):
        if start >= end and token in places and token not in keywords:
            end, ends = start, [place - 1 for place in places[token]]
            while end < len(target) and (
                ends := [
                    x + 1 for x in ends if x + 1 < len(source) and source[x + 1] == target[end]
                ]
            ):
                end += 1
            while target[end - 1] in keywords:
                end -= 1
            yield start, end


def occurrences(value: Tokens, source: Sequence[object]) -> Iterator[Span]:
    size, wanted = len(value), [*value]
    starts = (start for start, token in enumerate(source) if size and token == value[0])
    return ((x, x + size) for x in starts if [*source[x : x + size]] == wanted)


def locate(candidates: Sequence[Sequence[Span]]) -> list[Span]:
    """One of the places of each value: if it can, an unused one, and in the target's order.

    Longer values choose first, so in "add My Hands to my list" the value "my" is the second.
    """
    found: dict[int, Span] = {}
    used: set[int] = set()
    for number, spans in sorted(enumerate(candidates), key=lambda x: x[1][0][0] - x[1][0][1]):
        earliest = found[max(earlier)][1] if (earlier := [x for x in found if x < number]) else 0
        found[number] = min(spans, key=lambda x: (not used.isdisjoint(range(*x)), x[0] < earliest))
        used.update(range(*found[number]))
    return [found[number] for number in range(len(candidates))]


def learn_keywords(rows: Sequence[tuple[Tokens, Tokens]]) -> frozenset[str]:
    """The tokens that targets write of themselves, even where a source has them by chance.

    Those are missing from the source in half of the rows whose target has them. Or they stay while
    the values of their frame change, as "count" does in `count X -> ( count X )`.
    """
    written, copied = Counter[str](), Counter[str]()
    for source, target in rows:
        written.update({*target})
        copied.update({*source}.intersection(target))
    keywords = {token for token, count in written.items() if 2 * copied[token] <= count}
    fillings: dict[Frame, list[tuple[Words, ...]]] = defaultdict(list)
    for row in rows:
        fillings[(aligned := align_tokens(*row, keywords)).frame()].append((*aligned.values(),))
    fixed = Counter[str]()
    for found in (found for found in fillings.values() if len({*found}) >= MIN_FILLINGS):
        shared = set.intersection(*({x for value in values for x in value} for values in found))
        fixed.update(dict.fromkeys(shared, len(found)))
    return frozenset(keywords | {token for token, n in fixed.items() if 2 * n > copied[token]})


def only_in_values(rows: Iterable[Aligned]) -> list[str]:
    """The tokens that every row copies if it has them, and that none writes."""
    copied, others = set[str](), set[str]()
    for row in rows:
        inside = {token for value in row.values() for token in value}
        copied |= inside
        others |= {*row.source} - inside | {part for part in row.parts if isinstance(part, str)}
    return sorted(copied - others)
