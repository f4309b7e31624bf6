"""The dataset of (source, paraphrase, target) triples."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from fairseq.data import Dictionary, FairseqDataset, data_utils

from fairseq_para.data.batches import Batch, Paraphrases, Sample
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.negatives import HardNegatives
from fairseq_para.data.paraphrases import ParaphraseDraws
from fairseq_para.data.row_cache import RowCache
from fairseq_para.data.splits import Side, Split
from fairseq_para.text.interface import Tokens
from fairseq_para.text.swapping import NameSwapper

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Training:
    """What only a training set has."""

    seed: int
    is_decoded: bool  # Rows that are only trained on are spared their text and its copy to a GPU.
    paraphrases: ParaphraseDraws | None = None
    swapper: NameSwapper | None = None
    swapped_share: float = 0.0
    negatives: HardNegatives | None = None


class TripleDataset(FairseqDataset):
    """Sizes count tokens, with the end of a sentence."""

    def __init__(
        self, name: str, indexer: Indexer, split: Split, training: Training | None = None
    ) -> None:
        self.indexer, self.training = indexer, training
        self.sources, self.targets = split
        self.source_sizes = _sizes(self.sources, indexer.source, name and f"{name} sources")
        self.target_sizes = np.zeros_like(self.source_sizes)
        if self.targets:
            self.target_sizes = _sizes(self.targets, indexer.target, f"{name} targets")
        self.sizes = np.maximum(self.source_sizes, self.target_sizes)
        self._short_target = RowCache(self._shorten)
        self.set_epoch(1)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: int) -> int:
        return int(row)

    def collater(self, rows: Sequence[int]) -> Sample:
        if not len(rows):
            return {}
        # fairseq's own LSTM needs the longest source first.
        rows = sorted(rows, key=lambda row: -self.source_sizes[row])
        sample = self._stored(rows) if not self.training or self.training.is_decoded else Sample()
        if self.targets:
            sample["model_input"] = self._batch(rows, self.targets)
        return sample

    def _batch(self, rows: list[int], targets: Side) -> Batch:
        training = self.training or Training(0, True)
        sources = [self.sources.tokens[row] for row in rows]
        short = [*map(self._short_target, rows)]
        drawn = [training.paraphrases[row] for row in rows] if training.paraphrases else []
        for place, row in enumerate(rows if training.swapper else ()):
            chance = Random(hash((training.seed, self.epoch, row)))
            if training.swapper and chance.random() < training.swapped_share:
                rename = training.swapper.swap(sources[place], targets.tokens[row], chance)
                sources[place] = rename(sources[place])
                short[place] = self.indexer.codec.shortening(
                    sources[place], rename(targets.tokens[row])
                )
                drawn[place : place + 1] = map(rename, drawn[place : place + 1])
        batch = self.indexer.batch_short(sources, short)
        if draws := training.paraphrases:
            batch["paraphrases"] = self._paraphrases(rows, sources, drawn, draws)
            batch["meanings"] = torch.from_numpy(draws.meanings[rows])
        return batch

    def _paraphrases(
        self,
        rows: list[int],
        sources: Sequence[Tokens],
        drawn: Sequence[Tokens],
        draws: ParaphraseDraws,
    ) -> Paraphrases | None:
        negatives = self.training.negatives if self.training else None
        paired = [row for row, paraphrase in zip(rows, drawn, strict=True) if paraphrase]
        others = negatives.of(paired) if negatives else []
        read: list[Tokens] = []
        # Given the row's names, a paraphrase could be told from the negatives by those alone.
        if negatives or self.indexer.keeps_stored_names:
            read = [*map(draws.as_stored, paired), *(self.sources.tokens[x] for x in others)]
        found = self.indexer.batch_paraphrases(sources, drawn, read)
        if found and others:
            found["negatives"] = torch.from_numpy(draws.meanings[others])
        return found

    def _shorten(self, row: int) -> Tokens:
        target = self.targets.tokens[row] if self.targets else ()
        return self.indexer.codec.shortening(self.sources.tokens[row], target)

    def _stored(self, rows: Sequence[int]) -> Sample:
        def stack(side: Side) -> torch.Tensor:
            ids = [side.stored.stored_ids[row] for row in rows]
            return data_utils.collate_tokens(ids, self.indexer.pad)

        return {
            "id": torch.tensor(rows),
            "nsentences": len(rows),
            "net_input": {
                "src_tokens": stack(self.sources),
                "src_lengths": torch.from_numpy(self.source_sizes[rows]),
            },
            "target": stack(self.targets) if self.targets else None,
        }

    @property
    def can_reuse_epoch_itr_across_epochs(self) -> bool:
        # A new iterator each epoch also starts new workers, which see the new paraphrases.
        return not self.training

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        if self.training and self.training.paraphrases:
            self.training.paraphrases.redraw(np.random.default_rng([self.training.seed, epoch, 0]))
        if self.training and self.training.negatives:
            self.training.negatives.redraw(np.random.default_rng([self.training.seed, epoch, 2]))

    def ordered_indices(self) -> np.ndarray:
        if not self.training:
            return np.lexsort([self.target_sizes, self.source_sizes])
        # Training alone skips empty sides: decoding must answer every row.
        rows = np.flatnonzero((self.source_sizes > 1) & (self.target_sizes > 1))
        random = np.random.default_rng([self.training.seed, self.epoch, 1])
        # Segments and spans leave every target short, so only the sources are worth sorting by.
        is_short = self.indexer.spans or self.indexer.codec.shortening.has_segments
        sizes = self.source_sizes if is_short else self.sizes
        jitter = random.lognormal(0, self.indexer.length_jitter, len(rows))
        return rows[np.argsort(sizes[rows] * jitter)]

    def num_tokens(self, row: int) -> int:
        return self.sizes[row]

    def num_tokens_vec(self, rows: np.ndarray) -> np.ndarray:
        return self.sizes[rows]

    def size(self, row: int) -> tuple[int, int]:
        return int(self.source_sizes[row]), int(self.target_sizes[row])

    def filter_indices_by_size(
        self, rows: np.ndarray, limits: tuple[int, int] | None
    ) -> tuple[np.ndarray, list[int]]:
        return data_utils.filter_paired_dataset_indices_by_size(
            self.source_sizes, self.target_sizes, rows, limits
        )


def _sizes(side: Side, vocabulary: Dictionary, name: str) -> np.ndarray:
    lengths, known = np.zeros(len(side.tokens), dtype=np.int64), 0
    for row, tokens in enumerate(side.tokens):
        lengths[row] = len(tokens)
        known += sum(map(vocabulary.indices.__contains__, tokens))
    if name:
        # The statistics of fairseq-preprocess count bytes as tokens and show nothing as unknown.
        logger.info(
            f"{name}: {len(lengths):,} rows ({(lengths == 0).sum():,} empty), "
            f"{lengths.sum():,} tokens ({lengths.sum() - known:,} outside the vocabulary)"
        )
    return lengths + 1
