"""Lossless shortening of targets that are a few fixed frames around values.

The text from one value to the next new one becomes a single token, a *segment*, and a value that
comes again is a reference inside it. So each value is copied once, however often it is written:

    Lab ( serum iron ) OR Vital ( serum iron )   ->   `Lab (`  serum  iron  `) OR Vital ( #0 )`

A frame that training never saw could only be pieced together from other frames' segments. So a
corpus gets segments only where nearly all of its frames recur, most of them with many values.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from fairseq_para.codec.phrases import JOINER, MIN_COUNT, words_of
from fairseq_para.values.alignment import MAX_FRAMES, Aligned, Frame, Part, Words
from fairseq_para.values.learning import MAX_SHARE_SEEN_ONCE

MIN_SHARE_WITH_MANY_VALUES = 0.8
_REFERENCE = " #"  # No word holds a space.


def learn_segments(rows: Iterable[Aligned]) -> list[str]:
    """The segments of all the rows' frames, or none if the corpus is not of this kind."""
    counts: Counter[Frame] = Counter()
    fillings: dict[Frame, set[tuple[Words, ...]]] = defaultdict(set)
    for row in rows:
        counts[frame := row.frame()] += 1
        if len(counts) > MAX_FRAMES:
            return []
        if len(fillings[frame]) < MIN_COUNT:
            fillings[frame].add(tuple(row.values()))
    cut = {frame: segments for frame in counts if (segments := _segments(frame))}
    with_many_values = sum(counts[frame] for frame in cut if len(fillings[frame]) == MIN_COUNT)
    seen_once = sum(count == 1 for count in counts.values())
    if (
        with_many_values < MIN_SHARE_WITH_MANY_VALUES * counts.total()
        or seen_once > MAX_SHARE_SEEN_ONCE * counts.total()
    ):
        return []
    return sorted({segment for segments in cut.values() for segment in segments if segment})


def _segments(frame: Frame) -> list[str]:
    """What stands before each new value and after the last. None where two new values touch."""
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


def in_segments(row: Aligned, known: frozenset[str]) -> Sequence[Part]:
    """A target whose segments are not all known stays as it is, word by word."""
    segments = _segments(row.frame())
    if not segments or not known.issuperset(segments):
        return row.parts
    parts: list[Part] = [segments[0]]
    for copy, segment in zip(row.copies(), segments[1:], strict=True):
        parts += copy, segment
    return [*filter(None, parts)]


def expand(parts: Sequence[Part]) -> list[list[Part]]:
    """What each stands for: a word, a copy, a phrase or a segment.

    The values are what stands between segments. A reference to none so far is left out.
    """
    values: dict[Part, list[Part]] = {}
    expanded: list[list[Part]] = []
    for is_segment, run in groupby(parts, lambda x: isinstance(x, str) and x.endswith(JOINER)):
        found: list[list[Part]] = [[*words_of(x)] if isinstance(x, str) else [x] for x in run]
        if is_segment:
            found = [[y for x in words for y in _resolve(x, values)] for words in found]
        else:
            values[f"{_REFERENCE}{len(values)}"] = [x for words in found for x in words]
        expanded += found
    return expanded


def _resolve(part: Part, values: dict[Part, list[Part]]) -> list[Part]:
    return values.get(part, []) if is_reference(str(part)) else [part]


def is_reference(word: str) -> bool:
    return word.startswith(_REFERENCE)
