"""Finds a value that a writer added to a wording, and that the target therefore lacks."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fairseq_para.text.tokens import normal_words

_MAX_WORDS = 3  # A writer adds "tonight" or "near me", and never a long title.


class Strays:
    def __init__(self, sources: Iterable[str], values: Iterable[str]) -> None:
        """Words count as a value if the sources mostly have them as one: "book" seldom is."""
        said = Counter(phrase for source in sources for phrase in _phrases(source))
        counts = Counter(tuple(normal_words(value)) for value in values)
        self._values = {value for value, count in counts.items() if 2 * count > said[value]}

    def are_in(self, wording: str, frame: str) -> bool:
        return not self._values.isdisjoint({*_phrases(wording)} - {*_phrases(frame)})


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    words = normal_words(text)
    for size in range(1, _MAX_WORDS + 1):
        yield from (tuple(words[x : x + size]) for x in range(len(words) - size + 1))
