"""The codec's last stage: boilerplate that would take many steps to write takes one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fairseq_para.text.phrases import Shortener
from fairseq_para.text.segments import FrameShortener


@dataclass(frozen=True)
class Shortening:
    phrases: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)  # With these, the phrases are segments.

    @property
    def has_segments(self) -> bool:
        return bool(self.keywords)

    def __call__(self, source: Sequence[str], target: Sequence[str]) -> Sequence[str]:
        """`segments.expand` undoes it."""
        return self._segments(source, target) if self.has_segments else self._phrases(target)

    @cached_property
    def _segments(self) -> FrameShortener:
        return FrameShortener(self.phrases, self.keywords)

    @cached_property
    def _phrases(self) -> Shortener:
        return Shortener(self.phrases)
