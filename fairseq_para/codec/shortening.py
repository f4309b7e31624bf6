"""The codec's last stage: boilerplate that would take many steps to write takes one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fairseq_para.codec.phrases import JOINER, Shortener
from fairseq_para.codec.segments import in_segments
from fairseq_para.values.alignment import Aligned, Part


@dataclass(frozen=True)
class Shortening:
    phrases: list[str] = field(default_factory=list)  # Or else they are all segments.

    @property
    def has_segments(self) -> bool:
        return bool(self.phrases) and self.phrases[0].endswith(JOINER)

    def __call__(self, row: Aligned) -> Sequence[Part]:
        """`segments.expand` undoes it."""
        return in_segments(row, self._known) if self.has_segments else self._phrases(row.parts)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(["", *self.phrases])

    @cached_property
    def _phrases(self) -> Shortener:
        return Shortener(self.phrases)
