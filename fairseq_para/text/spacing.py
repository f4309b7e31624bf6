"""Targets that are tokenised where their sources are not: `9am` there is `9 am` here."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from fairseq_para.text.tokens import is_gap, is_word

_MIN_SPLITS = 2  # One may be a slip.


@dataclass(frozen=True)
class Spacing:
    splits_tokens: bool = False
    kept_together: list[str] = field(default_factory=list)  # Kinds of joints, such as that of 's.

    @classmethod
    def fit(cls, rows: Iterable[tuple[Sequence[str], str]]) -> "Spacing":
        """`rows` have the pieces of a source, and its target."""
        split: Counter[str] = Counter()
        kept: Counter[str] = Counter()
        for pieces, target in rows:
            for first, second in pairwise(pieces):
                if kind := _joint(first, second):
                    kept[kind] += first + second in target
                    split[kind] += f"{first} {second}" in target
        if split.total() < max(_MIN_SPLITS, kept.total()):
            return cls()
        return cls(True, sorted(kept - split))

    def __call__(self, pieces: Sequence[str]) -> Iterator[tuple[str, int]]:
        """The pieces as a target would have them, each with its length in the source."""
        for before, piece in pairwise([" ", *pieces]):
            if self.splits_tokens and _joint(before, piece) not in ("", *self.kept_together):
                yield " ", 0
            yield piece, len(piece)


def _joint(first: str, second: str) -> str:
    """Empty unless they touch. After a number it is the word that counts: `9 am`, but `9th`."""
    if is_gap(first) or is_gap(second):
        return ""
    if first[0].isdigit() and is_word(second):
        return f"0 {second.lower()}"
    return " ".join("0" if x[0].isdigit() else "a" if is_word(x) else x for x in (first, second))
