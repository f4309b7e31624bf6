"""The codec of formats 1 and 2, and of dictionaries of whole words: a token ends at a space."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fairseq_para.codec.interface import Codec
from fairseq_para.codec.text import TextCodec, domain_of
from fairseq_para.text.source import Source, Tokens, to_symbol, to_text
from fairseq_para.text.subwords import Subwords
from fairseq_para.values.alignment import Aligned, Part, align_tokens
from fairseq_para.values.rendering import Rendered


@dataclass(frozen=True)
class WordCodec(Codec):
    # Format 2 kept these in the model folder, and its data-bins hold their result.
    domains: list[str] = field(default_factory=list)
    subwords: Subwords | None = None
    keywords: list[str] | None = None  # Without these, no values are looked for.

    def encode_source(self, text: str) -> Source:
        words = " ".join(text.split())
        pieces = self.subwords.library.split(words) if self.subwords else words
        return Source(map(to_symbol, pieces.split()), text)

    def decode(self, source: Source, tokens: Tokens) -> str:
        return self.subwords.library.join(to_text(tokens)) if self.subwords else to_text(tokens)

    def align(self, source: Source, target: str) -> Aligned:
        return self.align_words(source, self.encode_source(target))

    def align_words(self, source: Tokens, target: Tokens) -> Aligned:
        if self.keywords is None:
            return Aligned(source, target)
        return align_tokens(source, target, self._keywords)

    def read(self, source_text: str, target: str) -> Rendered:
        domains = [x for x in self.domains if x == domain_of(source_text)]
        return TextCodec(domains=domains).read(source_text, target)._replace(texts=[target])

    def render(self, source: Source, parts: Sequence[Part]) -> Rendered:
        """Its tokens have no offsets, so its values are found in the output's text."""
        return self.read(source.text, super().render(source, parts).text)

    @cached_property
    def _keywords(self) -> frozenset[str]:
        return frozenset(self.keywords or ())
