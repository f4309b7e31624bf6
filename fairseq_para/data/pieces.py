"""Running text for a pretrained generator: folded into its tokenizer's pieces, behind a prompt."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.data.dictionary import to_symbol, word_dictionary
from fairseq_para.data.indexer import Words, pad_rows
from fairseq_para.data.prose import Prose, ProseIndexer
from fairseq_para.entailment.relations import EQUIVALENT, FORWARD, REVERSE
from fairseq_para.pretrained.choices import MAX_PRETRAINED_BYTES
from fairseq_para.text.style import plain, styled

_PROMPTS = {EQUIVALENT: "paraphrase:", FORWARD: "summarize:", REVERSE: "elaborate:", "": "rewrite:"}
_STAND_INS = 8
_UNKNOWN_NAMES = ("<unk>", "[UNK]")


@dataclass(frozen=True)
class Pieces:
    """What a checkpoint keeps of how its generator reads and writes."""

    tokenizer_file: str
    written: list[int] = field(default_factory=list)  # All others can only be copied.
    prompts: dict[str, str] = field(default_factory=_PROMPTS.copy)

    @cached_property
    def tokenizer(self) -> Any:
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

    def split(self, text: str) -> list[str]:
        # With a space, the first word has the pieces that it has inside a sentence.
        encoding = self.tokenizer.encode(f" {plain(text)}", add_special_tokens=False)
        return [*map(to_symbol, encoding.tokens)] if text else []

    def also_writing(self, pairs: Iterable[tuple[str, str]], commonest: int) -> "Pieces":
        """Adds the pieces that these targets cannot copy, and the tokenizer's first."""
        written = {*self.written, *(i for i in self.ids.values() if i < commonest)}
        for source, target in pairs:
            new = set(self.split(target)).difference(self.split(source))
            written.update(self.ids[piece] for piece in new if piece in self.ids)
        return replace(self, written=sorted(written.difference(self.stand_ins)))


class _PieceProse(Prose):
    decoder: Any

    def rewritten(self, tokens: Words) -> str:
        text = self.decoder.decode([token.strip() for token in tokens])
        return styled(" ".join(text.split()), like=self.text)


class PieceIndexer(ProseIndexer):
    """Outputs stay pieces until they are printed, so a sample is scored as it was drawn."""

    length_jitter = 0.1  # Padding costs this model far more than an LSTM.

    def __init__(self, pieces: Pieces, aware: bool) -> None:
        tokenizer = pieces.tokenizer
        vocabulary = word_dictionary([*map(tokenizer.id_to_token, pieces.written)])
        super().__init__(vocabulary, vocabulary, aware)
        self.pieces, self.copies = pieces, True
        framed = tokenizer.encode("a")
        marks, ids = framed.special_tokens_mask, framed.ids
        self.opening, self._closing = ids[: marks.index(0)], ids[-1]
        self._unknown = next(
            (i for i in map(tokenizer.token_to_id, _UNKNOWN_NAMES) if i is not None), self._closing
        )
        self._prompts = {
            relation: tokenizer.encode(text, add_special_tokens=False).ids
            for relation, text in pieces.prompts.items()
        }

    def written_ids(self) -> list[int]:
        """The generator's own id for each of the target dictionary's."""
        ids = [self.pieces.ids.get(symbol, self._unknown) for symbol in self.target.symbols]
        ids[self.eos] = self._closing
        return ids

    def prose(self, text: str, relation: str = "") -> Prose:
        prose = _PieceProse(self.pieces.split(text), text, relation)
        prose.decoder = self.pieces.tokenizer.decoder
        return prose

    def fits(self, source: Prose) -> bool:
        return len(source.text.encode()) <= MAX_PRETRAINED_BYTES

    def knows(self, source: Prose) -> bool:
        return 2 * sum(len(x) for x in source if x not in self.pieces.ids) <= len(source.text)

    def _encoder_input(self, sources: Sequence[Any]) -> dict[str, Any]:
        own = [[*self._own_ids(source), self._closing] for source in sources]
        rows = [
            [*self.opening, *self._prompts[source.relation if self.aware else ""], *ids]
            for source, ids in zip(sources, own, strict=True)
        ]
        tokens = pad_rows(rows, -1)
        return {
            "src_tokens": tokens.clamp(min=0),
            "src_lengths": torch.tensor([len(ids) for ids in own]),
            "present": tokens >= 0,
            "slot_pieces": pad_rows(own, 0),
        }

    def _own_ids(self, source: Words) -> list[int]:
        known = self.pieces.ids
        taken = {known.get(piece) for piece in source}
        free = (index for index in self.pieces.stand_ins if index not in taken)
        lacking = {x: next(free, self._unknown) for x in dict.fromkeys(source) if x not in known}
        return [known[piece] if piece in known else lacking[piece] for piece in source]

    def _copy_ids(self, sources: Sequence[Words], vocabulary: Dictionary) -> Tensor:
        """A piece has one score, so only its first place has a slot, unless it can be written."""
        ids = super()._copy_ids(sources, vocabulary)
        return ids.masked_fill(ids != len(vocabulary) + torch.arange(ids.size(1)), self.pad)
