"""What every codec offers: the way from a user's text to a model's tokens, and back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from fairseq_para.codec.shortening import Shortening
from fairseq_para.text.source import Source, Tokens
from fairseq_para.values.alignment import Aligned, Part, Words
from fairseq_para.values.rendering import Rendered


@dataclass(frozen=True)
class Codec(ABC):
    shortening: Shortening = field(default_factory=Shortening, kw_only=True)

    @abstractmethod
    def encode_source(self, text: str) -> Source: ...

    @abstractmethod
    def decode(self, source: Source, tokens: Tokens) -> str: ...

    def align(self, source: Source, target: str) -> Aligned:
        return Aligned(source, self.encode_source(target))

    def encode_value(self, text: str) -> Words:
        """Its tokens in the middle of a source."""
        return tuple(self.encode_source(text))

    def render(self, source: Source, parts: Sequence[Part]) -> Rendered:
        return Rendered([self.decode(source, Aligned(source, parts).tokens())], source)

    def read(self, source_text: str, target: str) -> Rendered:
        """A row's values, form and wording."""
        source = self.encode_source(source_text)
        return self.render(source, self.align(source, target).parts)

    def word_numbers(self, source: Source, parts: Sequence[Part]) -> tuple[list[int], list[int]]:
        """For each token of a source and of its output, the word between spaces that it is in."""
        return [*range(len(source))], [*range(len(Aligned(source, parts).tokens()))]
