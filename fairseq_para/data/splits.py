"""A split of a data-bin: its stored text, and the tokens that a codec makes of it."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from fairseq_para.data.sentences import Sentences
from fairseq_para.data.token_rows import LazyRows, PackedRows, TokenRows
from fairseq_para.text.codec import TextCodec
from fairseq_para.text.interface import Codec
from fairseq_para.text.words import WordCodec

logger = logging.getLogger(__name__)
_ROWS_BETWEEN_NOTES = 100_000  # Some ten seconds' work.


class Side(NamedTuple):
    stored: Sentences
    tokens: TokenRows


class Split(NamedTuple):
    sources: Side
    targets: Side | None = None

    @classmethod
    def encoded(cls, codec: Codec, sources: Sentences, targets: Sentences | None = None) -> "Split":
        if isinstance(codec, WordCodec):  # The stored words are its tokens, and stay on disk.
            return cls(Side(sources, sources), None if targets is None else Side(targets, targets))
        if not isinstance(codec, TextCodec):  # A paraphraser's batches need each row's text.
            return cls(_lazy(codec, sources), None if targets is None else _lazy(codec, targets))
        read, written = PackedRows(), PackedRows()
        for row in range(len(sources)):
            read.append(source := codec.encode_source(sources.text(row)))
            if targets is not None:
                written.append(codec.encode_target(source, targets.text(row)))
            if (row + 1) % _ROWS_BETWEEN_NOTES == 0:
                logger.info(f"encoded {row + 1:,} of {len(sources):,} rows")
        return cls(Side(sources, read), None if targets is None else Side(targets, written))

    def pairs(self) -> Iterator[tuple[list[str], list[str]]]:
        return zip(self.sources.tokens, self.targets.tokens if self.targets else (), strict=True)


def _lazy(codec: Codec, side: Sentences) -> Side:
    return Side(side, LazyRows(len(side), lambda row: codec.encode_source(side.text(row))))
