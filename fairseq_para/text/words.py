"""The codec of formats 1 and 2, and of dictionaries of whole words: a token ends at a space."""

from dataclasses import dataclass, field

from fairseq_para.text.interface import Codec, Source, Tokens, to_symbol, to_text
from fairseq_para.text.subwords import Subwords


@dataclass(frozen=True)
class WordCodec(Codec):
    # Format 2 kept these in the model folder, and its data-bins hold their result.
    domains: list[str] = field(default_factory=list)
    subwords: Subwords | None = None

    def encode_source(self, text: str) -> Source:
        words = " ".join(text.split())
        pieces = self.subwords.library.split(words) if self.subwords else words
        return Source(map(to_symbol, pieces.split()), text)

    def decode(self, source: Source, tokens: Tokens) -> str:
        return self.subwords.library.join(to_text(tokens)) if self.subwords else to_text(tokens)
