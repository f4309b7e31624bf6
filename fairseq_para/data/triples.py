"""The dataset of (source, paraphrase, target) triples."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset, data_utils

from fairseq_para.data.indexer import Indexer, Words
from fairseq_para.data.paraphrases import Paraphrases
from fairseq_para.data.row_cache import RowCache
from fairseq_para.data.sentences import Sentences

logger = logging.getLogger(__name__)


class TripleDataset(FairseqDataset):
    """Batches hold the spelled text, which fairseq's commands print, and under "model_input" the
    batch for the model. Sizes count words, not bytes. A `training_seed` makes it a training set."""

    def __init__(
        self,
        name: str,
        indexer: Indexer,
        sources: Sentences,
        targets: Sentences | None = None,
        paraphrases: Paraphrases | None = None,
        training_seed: int | None = None,
        is_decoded: bool = True,
    ) -> None:
        self.indexer, self.training_seed, self.is_decoded = indexer, training_seed, is_decoded
        self.sources, self.targets, self.paraphrases = sources, targets, paraphrases
        self.source_sizes = _sizes(sources, name and f"{name} sources")
        self.target_sizes = np.zeros_like(self.source_sizes)
        if targets is not None:
            self.target_sizes = _sizes(targets, f"{name} targets")
        self.sizes = np.maximum(self.source_sizes, self.target_sizes)
        self._short_target = RowCache(self._shorten)
        self.set_epoch(1)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, row: int) -> int:
        return int(row)

    def collater(self, rows: Sequence[int]) -> dict[str, Any]:
        if not len(rows):
            return {}
        # fairseq's own LSTM needs the longest source first.
        rows = sorted(rows, key=lambda row: -self.source_sizes[row])
        # Rows that are only trained on are spared the spelled text and its copy to a GPU.
        batch = self._spelled_batch(rows) if self.is_decoded else {}
        if self.targets is not None:
            sources = [self.sources[row] for row in rows]
            folded = self.indexer.batch_short(sources, [*map(self._short_target, rows)])
            if self.paraphrases is not None:
                folded |= self._batch_paraphrases(self.paraphrases, rows, sources)
            batch["model_input"] = folded
        return batch

    def _shorten(self, row: int) -> Words:
        return self.indexer.shorten(self.sources[row], self.targets[row] if self.targets else ())

    def _batch_paraphrases(
        self, paraphrases: Paraphrases, rows: list[int], sources: list[list[str]]
    ) -> dict[str, Any]:
        drawn = [paraphrases[row] for row in rows]
        read = [*map(paraphrases.as_stored, rows)] if self.indexer.keeps_stored_names else ()
        return {
            "paraphrases": self.indexer.batch_paraphrases(sources, drawn, read),
            "meanings": torch.from_numpy(paraphrases.meanings[rows]),
        }

    def _spelled_batch(self, rows: Sequence[int]) -> dict[str, Any]:
        def stack(side: Sentences) -> torch.Tensor:
            return data_utils.collate_tokens([side.spelled[row] for row in rows], self.indexer.pad)

        return {
            "id": torch.tensor(rows),
            "nsentences": len(rows),
            "net_input": {
                "src_tokens": stack(self.sources),
                "src_lengths": torch.from_numpy(self.source_sizes[rows]),
            },
            "target": None if self.targets is None else stack(self.targets),
        }

    @property
    def can_reuse_epoch_itr_across_epochs(self) -> bool:
        # A new iterator each epoch also starts new workers, which see the new paraphrases.
        return self.training_seed is None

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        if self.paraphrases is not None:
            self.paraphrases.redraw(self._random(stream=0))

    def ordered_indices(self) -> np.ndarray:
        if self.training_seed is None:
            return np.argsort(self.source_sizes, kind="stable")
        # Training alone skips empty sides: decoding must answer every row.
        rows = np.flatnonzero((self.source_sizes > 1) & (self.target_sizes > 1))
        random = self._random(stream=1)
        # Segments leave every target short, so only the sources are worth sorting by.
        sizes = self.source_sizes if self.indexer.frames else self.sizes
        jitter = random.lognormal(0, self.indexer.length_jitter, len(rows))
        return rows[np.argsort(sizes[rows] * jitter)]

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.training_seed or 0, self.epoch, stream])

    def num_tokens(self, row: int) -> int:
        return self.sizes[row]

    def num_tokens_vec(self, rows: np.ndarray) -> np.ndarray:
        return self.sizes[rows]

    def size(self, row: int) -> tuple[int, int]:
        return int(self.source_sizes[row]), int(self.target_sizes[row])

    def filter_indices_by_size(self, rows: np.ndarray, limits: Any) -> tuple[np.ndarray, list[int]]:
        return data_utils.filter_paired_dataset_indices_by_size(
            self.source_sizes, self.target_sizes, rows, limits
        )


def _sizes(side: Sentences, name: str) -> np.ndarray:
    lengths, unknown = side.survey()
    if name:
        # The statistics of fairseq-preprocess count bytes as tokens and show nothing as unknown.
        logger.info(
            f"{name}: {len(side):,} rows ({(lengths == 0).sum():,} empty), "
            f"{lengths.sum():,} words ({unknown:,} outside the dictionary, kept by spelling)"
        )
    return lengths + 1
