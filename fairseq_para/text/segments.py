"""Lossless shortening of targets that are a few fixed frames around names.

The text from one name to the next new one becomes a single token, a *segment*, and a name that
comes again is a reference inside it. So each name is copied once, however often it is written:

    Lab ( serum iron ) OR Vital ( serum iron )   ->   `Lab (`  serum  iron  `) OR Vital ( #0 )`

A frame that training never saw could only be pieced together from other frames' segments. So a
corpus gets segments only where nearly all of its frames recur, most of them with many names.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import groupby

from fairseq_para.text.names import MAX_FRAMES, Frame, Name, Words, mask
from fairseq_para.text.phrases import JOINER, MIN_COUNT, words_of

MIN_SHARE_WITH_MANY_NAMES = 0.8
# The share of rows whose frame is seen once estimates that of new rows with an unseen one.
MAX_SHARE_SEEN_ONCE = 0.02
_REFERENCE = " #"  # No word holds a space.


def learn_segments(rows: Iterable[tuple[Words, Words]], keywords: Container[str]) -> list[str]:
    """The segments of all the rows' frames, or none if the corpus is not of this kind."""
    counts: Counter[Frame] = Counter()
    fillings: dict[Frame, set[tuple[Name, ...]]] = defaultdict(set)
    for source, target in rows:
        frame, names = mask(source, target, keywords)
        counts[frame] += 1
        if len(counts) > MAX_FRAMES:
            return []
        if len(fillings[frame]) < MIN_COUNT:
            fillings[frame].add(tuple(names))
    cut = {frame: segments for frame in counts if (segments := _segments(frame))}
    with_many_names = sum(counts[frame] for frame in cut if len(fillings[frame]) == MIN_COUNT)
    seen_once = sum(count == 1 for count in counts.values())
    if (
        with_many_names < MIN_SHARE_WITH_MANY_NAMES * counts.total()
        or seen_once > MAX_SHARE_SEEN_ONCE * counts.total()
    ):
        return []
    return sorted({segment for segments in cut.values() for segment in segments if segment})


def _segments(frame: Frame) -> list[str]:
    """What stands before each new name and after the last. None where two new names touch."""
    parts: list[list[str]] = [[]]
    for part in frame:
        if part == len(parts) - 1:
            parts.append([])
        else:
            parts[-1].append(f"{_REFERENCE}{part}" if isinstance(part, int) else part)
    if not all(parts[1:-1]):
        return []
    # The closing joiner tells a segment from a phrase, and one of a single word from that word.
    return ["".join(word + JOINER for word in words) for words in parts]


class FrameShortener:
    """A target whose segments are not all known stays as it is, word by word."""

    def __init__(self, segments: Collection[str], keywords: Collection[str]) -> None:
        self._known, self._keywords = {"", *segments}, frozenset(keywords)

    def __call__(self, source: Words, target: Words) -> Words:
        frame, names = mask(source, target, self._keywords)
        segments = _segments(frame)
        if not segments or not self._known.issuperset(segments):
            return target
        pairs = zip(segments, [*names, ()], strict=True)
        return [token for segment, name in pairs for token in (segment, *name) if token]


def expand(tokens: Sequence[str]) -> list[list[str]]:
    """The words of each token: of a word, a phrase or a segment.

    The names are the runs of words between segments. A reference to none so far is left out.
    """
    names: dict[str, list[str]] = {}
    pieces: list[list[str]] = []
    for is_segment, run in groupby(tokens, key=lambda token: token.endswith(JOINER)):
        found = [words_of(token) for token in run]
        if is_segment:
            found = [[word for part in parts for word in _resolve(part, names)] for parts in found]
        else:
            names[f"{_REFERENCE}{len(names)}"] = [word for words in found for word in words]
        pieces += found
    return pieces


def _resolve(part: str, names: dict[str, list[str]]) -> list[str]:
    return names.get(part, []) if is_reference(part) else [part]


def is_reference(word: str) -> bool:
    return word.startswith(_REFERENCE)
