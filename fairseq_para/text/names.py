"""Names: the spans that a target copies from its source. What is left of a text is its *frame*.

Which words are copied is learned from the training rows, so this knows no notation. A word such
as "date", which targets also write of themselves, is no name where a source has it by chance.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

_MIN_FILLINGS = 5
# Free text has a frame for each row, and must not be held in memory.
MAX_FRAMES = 50_000

Words = Sequence[str]
Name = tuple[str, ...]
Frame = tuple[str | int, ...]  # Words, and the number of each name in its place.


class WordRoles(NamedTuple):
    own: frozenset[str]  # Targets write these of themselves at least half of the time.
    only_in_names: list[str]  # No row holds one of these on one side alone.


class Masked(NamedTuple):
    frame: Frame
    names: list[Name]


def word_roles(read_rows: Callable[[], Iterable[tuple[Words, Words]]]) -> WordRoles:
    """`read_rows` gives the words of each source and its target, and is called twice."""
    read: Counter[str] = Counter()
    written: Counter[str] = Counter()
    copied: Counter[str] = Counter()
    for source, target in read_rows():
        read.update(set(source))
        written.update(set(target))
        copied.update(set(source).intersection(target))
    own = {word for word, count in written.items() if 2 * copied[word] <= count}
    keywords = _keywords(read_rows(), own)
    own |= {word for word, count in keywords.items() if 2 * count > copied[word]}
    always = (word for word, count in copied.items() if count == written[word] == read[word])
    return WordRoles(frozenset(own), sorted(word for word in always if word not in own))


def _keywords(rows: Iterable[tuple[Words, Words]], own: Container[str]) -> Counter[str]:
    """Counts the rows in which a copied word stays while its frame's names change.

    So does "count" in `count X -> ( count X )`, and a new wording will need it written.
    """
    sizes: Counter[Frame] = Counter()
    shared: dict[Frame, set[str]] = {}
    fillings: dict[Frame, set[tuple[Name, ...]]] = defaultdict(set)
    for source, target in rows:
        if len(sizes) == MAX_FRAMES:
            break
        frame, names = mask(source, target, own)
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


def mask(source: Words, target: Words, own: Container[str]) -> Masked:
    """The target's frame, and its names in the order of their first places."""
    frame: list[str | int] = []
    numbers: dict[Name, int] = {}
    start = 0
    while start < len(target):
        name = () if target[start] in own else _name_at(start, source, target, own)
        frame.append(numbers.setdefault(name, len(numbers)) if name else target[start])
        start += len(name) or 1
    return Masked(tuple(frame), list(numbers))


def _name_at(start: int, source: Words, target: Words, own: Container[str]) -> Name:
    """The longest span from `start` that the source has too and that ends in a copied word."""
    end = start
    places: Sequence[int] = range(len(source))
    for position in range(start, len(target)):
        word = target[position]
        places = [place + 1 for place in places if place < len(source) and source[place] == word]
        if not places:
            break
        if word not in own:
            end = position + 1
    return tuple(target[start:end])


def wordings_and_frames(rows: Iterable[tuple[Words, Words]]) -> list[tuple[Frame, Frame]]:
    """The frames of each source and its target, by the roles that words have in these rows."""
    rows = list(rows)
    own = word_roles(lambda: rows).own
    masked = ((source, mask(source, target, own)) for source, target in rows)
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
