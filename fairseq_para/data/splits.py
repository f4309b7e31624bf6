"""A split of a data-bin: its stored text, and the tokens that a codec makes of it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple

from fairseq_para.codec.interface import Codec
from fairseq_para.codec.text import TextCodec
from fairseq_para.codec.words import WordCodec
from fairseq_para.data.sentences import Sentences
from fairseq_para.data.token_rows import Item, LazyRows, PackedRows, TokenRows
from fairseq_para.values.alignment import Aligned, Part

logger = logging.getLogger(__name__)
_ROWS_BETWEEN_NOTES = 100_000  # Some ten seconds' work.


@dataclass(frozen=True)
class Side(Generic[Item]):
    stored: Sentences
    tokens: TokenRows[Item]


class Split(NamedTuple):
    sources: Side[str]
    targets: Side[Part] | None = None

    @classmethod
    def encoded(cls, codec: Codec, sources: Sentences, targets: Sentences | None = None) -> "Split":
        if isinstance(codec, WordCodec):  # The stored words are its tokens, and stay on disk.
            if targets is None or codec.keywords is None:
                return cls(
                    Side(sources, sources), None if targets is None else Side(targets, targets)
                )
            parts = LazyRows(
                len(targets), lambda x: codec.align_words(sources[x], targets[x]).parts
            )
            return cls(Side(sources, sources), Side(targets, parts))
        if not isinstance(codec, TextCodec):  # A paraphraser's batches need each row's text.
            return cls(_lazy(codec, sources), None if targets is None else _lazy(codec, targets))
        read, written = PackedRows[str](), PackedRows[Part]()
        for row in range(len(sources)):
            read.append(source := codec.encode_source(sources.text(row)))
            if targets is not None:
                written.append(codec.align(source, targets.text(row)).parts)
            if (row + 1) % _ROWS_BETWEEN_NOTES == 0:
                logger.info(f"encoded {row + 1:,} of {len(sources):,} rows")
        return cls(Side(sources, read), None if targets is None else Side(targets, written))

    def row(self, number: int) -> Aligned:
        parts = self.targets.tokens[number] if self.targets else ()
        return Aligned(self.sources.tokens[number], parts)

    def rows(self) -> Iterator[Aligned]:
        return map(Aligned, self.sources.tokens, self.targets.tokens if self.targets else ())


def _lazy(codec: Codec, side: Sentences) -> Side[str]:
    return Side(side, LazyRows(len(side), lambda row: codec.encode_source(side.text(row))))
