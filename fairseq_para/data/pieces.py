"""A pretrained generator's batches: its own ids, behind the prompt of a relation."""

import sys
from collections.abc import Sequence

import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.codec.pieces import PieceCodec
from fairseq_para.data.batches import NetInput
from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.data.indexer import pad_rows
from fairseq_para.data.relations import RelationIndexer, relation_of
from fairseq_para.pretrained.choices import MAX_PRETRAINED_BYTES
from fairseq_para.text.source import Source, Tokens

_UNKNOWN_NAMES = ("<unk>", "[UNK]")


class PieceIndexer(RelationIndexer):
    """Outputs stay pieces until they are printed, so a sample is scored as it was drawn."""

    length_jitter = 0.1  # Padding costs this model far more than an LSTM.

    def __init__(self, pieces: PieceCodec, aware: bool) -> None:
        tokenizer = pieces.tokenizer
        vocabulary = word_dictionary([tokenizer.id_to_token(i) or "" for i in pieces.written])
        super().__init__(vocabulary, vocabulary, pieces, aware)
        self.pieces, self.copies, self._room = pieces, True, sys.maxsize
        framed = tokenizer.encode("a")
        marks, ids = framed.special_tokens_mask, framed.ids
        self.opening, self._closing = ids[: marks.index(0)], ids[-1]
        self._unknown: int = next(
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

    def limit_to(self, positions: int) -> int:
        """The room that so many positions leave for a source and its end, behind any prompt."""
        room = positions - len(self.opening) - max(map(len, self._prompts.values()))
        self._room = min(self._room, room)
        return room

    def fits(self, source: Source) -> bool:
        return len(source) < self._room and len(source.text.encode()) <= MAX_PRETRAINED_BYTES

    def knows(self, source: Source) -> bool:
        return 2 * sum(len(x) for x in source if x not in self.pieces.ids) <= len(source.text)

    def _encoder_input(self, sources: Sequence[Tokens]) -> NetInput:
        pieces = [[*self._piece_ids(source), self._closing] for source in sources]
        rows = [
            [*self.opening, *self._prompts[relation_of(source) if self.aware else ""], *ids]
            for source, ids in zip(sources, pieces, strict=True)
        ]
        tokens = pad_rows(rows, -1)
        return {
            "src_tokens": tokens.clamp(min=0),
            "src_lengths": torch.tensor([len(ids) for ids in pieces]),
            "present": tokens >= 0,
            "slot_pieces": pad_rows(pieces, 0),
        }

    def _piece_ids(self, source: Tokens) -> list[int]:
        known = self.pieces.ids
        taken = {known.get(piece) for piece in source}
        free = (index for index in self.pieces.stand_ins if index not in taken)
        lacking = {x: next(free, self._unknown) for x in dict.fromkeys(source) if x not in known}
        return [known[piece] if piece in known else lacking[piece] for piece in source]

    def _copy_ids(self, sources: Sequence[Tokens], vocabulary: Dictionary) -> Tensor:
        """A piece has one score, so only its first place is copied, unless it can be written."""
        ids = super()._copy_ids(sources, vocabulary)
        return ids.masked_fill(ids != len(vocabulary) + torch.arange(ids.size(1)), self.pad)
