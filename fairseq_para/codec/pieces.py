"""The codec of a pretrained generator: its own tokenizer's pieces, behind a prompt."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from fairseq_para.codec.interface import Codec
from fairseq_para.text.source import Source, Tokens, to_symbol
from fairseq_para.text.style import plain, styled

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_PROMPTS = {"equivalent": "paraphrase:", "forward": "summarize:", "reverse": "elaborate:"}
_PROMPTS[""] = "rewrite:"
_STAND_INS = 8  # Few sentences have more letters that a tokenizer lacks.


@dataclass(frozen=True)
class PieceCodec(Codec):
    tokenizer_file: str
    written: list[int] = field(default_factory=list)  # All others can only be copied.
    prompts: dict[str, str] = field(default_factory=_PROMPTS.copy)

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer_file)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.normalizer = None  # T5's would turn 5² into 52.
        tokenizer.encode_special_tokens = True  # A user's "</s>" is text.
        return tokenizer

    @cached_property
    def ids(self) -> dict[str, int]:
        """Of the pieces that stand for text."""
        added = self.tokenizer.get_added_tokens_decoder().items()
        special = {index for index, token in added if token.special}
        return {piece: i for piece, i in self.tokenizer.get_vocab().items() if i not in special}

    @cached_property
    def stand_ins(self) -> list[int]:
        """The rarest letters, which the model reads and copies in place of those it lacks."""
        letters = (i for piece, i in self.ids.items() if re.fullmatch(r"[^\W\d_\x00-\x7f]", piece))
        is_bytewise = type(self.tokenizer.decoder).__name__ == "ByteLevel"  # It lacks none.
        return [] if is_bytewise else sorted(letters, reverse=True)[:_STAND_INS]

    def encode_source(self, text: str) -> Source:
        # With a space, the first word has the pieces that it has inside a sentence.
        encoding = self.tokenizer.encode(f" {plain(text)}", add_special_tokens=False)
        return Source(map(to_symbol, encoding.tokens) if text else (), text)

    def decode(self, source: Source, tokens: Tokens) -> str:
        text = self.tokenizer.decoder.decode([token.strip() for token in tokens])
        return styled(" ".join(text.split()), like=source.text)

    def also_writing(self, pairs: Iterable[tuple[str, str]], commonest: int) -> "PieceCodec":
        """Adds the pieces that these targets cannot copy, and the tokenizer's first."""
        written = {*self.written, *(i for i in self.ids.values() if i < commonest)}
        for source, target in pairs:
            new = set(self.encode_source(target)).difference(self.encode_source(source))
            written.update(self.ids[piece] for piece in new if piece in self.ids)
        return replace(self, written=sorted(written.difference(self.stand_ins)))
