"""Names: the spans that a target copies from its source. What is left of a text is its *frame*,
and a name's place in the frame is its *slot*.

Which words are copied is learned from the training rows, so this knows no notation. A word such
as "date", which targets also write of themselves, is no name where a source has it by chance.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from fairseq_para.text.tokens import is_word

# Fewer fillings of a frame may share a word by chance.
_MIN_FILLINGS = 5
# Free text has a frame for each row, and must not be held in memory.
MAX_FRAMES = 50_000

Words = Sequence[str]
Name = tuple[str, ...]
Span = tuple[int, int]
Frame = tuple[str | int, ...]  # Words, and the number of each name in its place.


class WordUses(NamedTuple):
    """The number of rows that have each word in their source, their target, and both."""

    read: Counter[str]
    written: Counter[str]
    copied: Counter[str]

    @classmethod
    def of(cls, rows: Iterable[tuple[Words, Words]]) -> "WordUses":
        uses = cls(Counter(), Counter(), Counter())
        for source, target in rows:
            uses.read.update(set(source))
            uses.written.update(set(target))
            uses.copied.update(set(source).intersection(target))
        return uses

    def mostly_written(self) -> set[str]:
        return {word for word, count in self.written.items() if 2 * self.copied[word] <= count}


class WordRoles(NamedTuple):
    keywords: frozenset[str]  # Targets write these of themselves at least half of the time.
    only_in_names: list[str]  # No row holds one of these on one side alone.


class Match(NamedTuple):
    size: int
    starts: list[int]  # In the source.


class Masked(NamedTuple):
    frame: Frame
    names: list[Name]


def word_roles(read_rows: Callable[[], Iterable[tuple[Words, Words]]]) -> WordRoles:
    """`read_rows` gives the words of each source and its target, and is called twice."""
    uses = WordUses.of(read_rows())
    keywords = uses.mostly_written()
    fixed = _fixed_words(read_rows(), keywords)
    keywords |= {word for word, count in fixed.items() if 2 * count > uses.copied[word]}
    always = (x for x, count in uses.copied.items() if count == uses.written[x] == uses.read[x])
    return WordRoles(frozenset(keywords), sorted(word for word in always if word not in keywords))


def _fixed_words(rows: Iterable[tuple[Words, Words]], keywords: Container[str]) -> Counter[str]:
    """Counts the rows in which a copied word stays while its frame's names change.

    So does "count" in `count X -> ( count X )`, and a new wording will need it written.
    """
    sizes: Counter[Frame] = Counter()
    shared: dict[Frame, set[str]] = {}
    fillings: dict[Frame, set[tuple[Name, ...]]] = defaultdict(set)
    for source, target in rows:
        if len(sizes) == MAX_FRAMES:
            break
        frame, names = mask(source, target, keywords)
        if names:
            words = {word for name in names for word in name}
            sizes[frame] += 1
            shared[frame] = shared.get(frame, words) & words
            if len(fillings[frame]) < _MIN_FILLINGS:
                fillings[frame].add(tuple(names))
    counts: Counter[str] = Counter()
    for frame, words in shared.items():
        if len(fillings[frame]) == _MIN_FILLINGS:
            counts.update(dict.fromkeys(words, sizes[frame]))
    return counts


def mask(source: Words, target: Words, keywords: Container[str]) -> Masked:
    """The target's frame, and its names in the order of their first places."""
    frame: list[str | int] = []
    numbers: dict[Name, int] = {}
    done = 0
    for start, end in name_spans(source, target, keywords):
        frame += [*target[done:start], numbers.setdefault(tuple(target[start:end]), len(numbers))]
        done = end
    return Masked((*frame, *target[done:]), list(numbers))


def name_spans(source: Words, target: Words, keywords: Container[str]) -> Iterator[Span]:
    """The longest spans of the target that the source has too, with no keyword at either end."""
    present, end = {*source}, 0
    for start, word in enumerate(target):
        if start >= end and word in present and word not in keywords:
            end = start + _match_at(start, source, target).size
            while target[end - 1] in keywords:
                end -= 1
            yield start, end


def longest_matches(source: Words, target: Words) -> Iterator[Span]:
    """From left to right, the longest spans of the target that the source has too."""
    return name_spans(source, target, ())


def locate(source: Words, names: Sequence[Words]) -> list[Span]:
    """Where the source has each of a target's names: if it can, unused and in the same order.

    Longer names choose first, so in "add My Hands to my list" the name "my" is the second.
    """
    found: dict[int, Span] = {}
    used: set[int] = set()
    for number in sorted(range(len(names)), key=lambda number: -len(names[number])):
        size, starts = _match_at(0, source, names[number])
        earliest = found[max(earlier)][1] if (earlier := [x for x in found if x < number]) else 0
        start = min(starts, key=lambda x: (not used.isdisjoint(range(x, x + size)), x < earliest))
        found[number] = start, start + size
        used.update(range(start, start + size))
    return [found[number] for number in range(len(names))]


def _match_at(start: int, source: Words, target: Words) -> Match:
    starts, size = [place for place, word in enumerate(source) if word == target[start]], 1
    while start + size < len(target):
        word = target[start + size]
        if not (
            longer := [x for x in starts if x + size < len(source) and source[x + size] == word]
        ):
            break
        starts, size = longer, size + 1
    return Match(size, starts)


def slots_of(frame: Frame) -> dict[int, Frame]:
    """The slot of each name: the frame's last keyword before it, and the marks after that."""
    slots: dict[int, Frame] = {}
    start = 0
    for place, part in enumerate(frame):
        if isinstance(part, int):
            slots.setdefault(
                part, tuple(x if isinstance(x, str) else 0 for x in frame[start:place])
            )
        elif is_word(part):
            start = place
    return slots


def wordings_and_frames(rows: Iterable[tuple[Words, Words]]) -> list[tuple[Frame, Frame]]:
    """The frames of each source and its target, by the roles that words have in these rows."""
    rows = list(rows)
    keywords = word_roles(lambda: rows).keywords
    masked = ((source, mask(source, target, keywords)) for source, target in rows)
    return [(frame_of(source, names), frame) for source, (frame, names) in masked]


def frame_of(words: Words, names: Sequence[Name]) -> Frame:
    longest_first = sorted(enumerate(names), key=lambda numbered: -len(numbered[1]))
    frame: list[str | int] = []
    start = 0
    while start < len(words):
        for number, name in longest_first:
            if words[start] == name[0] and tuple(words[start : start + len(name)]) == name:
                frame.append(number)
                start += len(name)
                break
        else:
            frame.append(words[start])
            start += 1
    return tuple(frame)


def fill(frame: Frame, names: Sequence[Name]) -> list[str]:
    return [word for part in frame for word in (names[part] if isinstance(part, int) else [part])]
