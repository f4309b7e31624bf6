"""Targets that are tokenised where their sources are not: `9am` there is `9 am` here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from fairseq_para.text.interface import Source
from fairseq_para.text.tokens import is_word

_MIN_SPLITS = 2  # One may be a slip.


@dataclass(frozen=True)
class Spacing:
    splits_tokens: bool = False
    kept_together: list[str] = field(default_factory=list)  # Kinds of joints, such as that of 's.

    @classmethod
    def fit(cls, rows: Sequence[tuple[Source, str]]) -> "Spacing":
        split: Counter[str] = Counter()
        kept: Counter[str] = Counter()
        for source, target in rows:
            for _, first, second in _joints(source):
                kept[_kind(first, second)] += first + second in target
                split[_kind(first, second)] += f"{first} {second}" in target
        if split.total() < max(_MIN_SPLITS, kept.total()):
            return cls()
        return cls(True, sorted(kept - split))

    def __call__(self, source: Source) -> Source:
        """The source with the spaces that a target would have in a copy of it."""
        if not self.splits_tokens:
            return source
        spaced = {n for n, *pair in _joints(source) if _kind(*pair) not in self.kept_together}
        text, offsets, done = "", [], 0
        for place, (start, end) in enumerate(source.offsets):
            text += " " if place in spaced else source.text[done:start]
            offsets.append((len(text), len(text) + end - start))
            text, done = text + source.text[start:end], end
        return Source(source, text, offsets)


def _joints(source: Source) -> Iterator[tuple[int, str, str]]:
    """Each token that touches the one before: its place, and the characters of both."""
    for place, (first, second) in enumerate(pairwise(source.offsets), 1):
        if first[1] == second[0]:
            yield place, source.text[slice(*first)], source.text[slice(*second)]


def _kind(first: str, second: str) -> str:
    """After a number it is the word that counts: `9 am`, but `9th`."""
    if first[0].isdigit() and is_word(second):
        return f"0 {second.lower()}"
    return " ".join("0" if x[0].isdigit() else "a" if is_word(x) else x for x in (first, second))
