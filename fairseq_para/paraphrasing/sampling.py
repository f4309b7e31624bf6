"""How drafts are drawn and checked, by `paraphrase` and `augment` alike."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_para.datasets.splits import SEED
from fairseq_para.errors import InputError

if TYPE_CHECKING:
    from fairseq_para.training.stored_model import StoredModel

RERANKING_SAMPLES = 20  # Each costs a decoding, and too few leave lines with no confirmed draft.
NUCLEUS = 0.95  # Leaves out the tail of unlikely words, where samples stop making sense.


@dataclass(frozen=True)
class SearchSettings:
    model: Path
    samples: int = RERANKING_SAMPLES
    fast: bool = False  # Plain beam search, which no oracle checks.
    oracle: str | None = None  # By default, the one that the model was fitted with.
    oracle_labels: str | None = None
    int8: bool = False
    device: str | None = None
    seed: int = SEED

    def stored_paraphraser(self) -> StoredModel:
        from fairseq_para.training.stored_model import StoredModel  # Imports fairseq: seconds.

        if not (stored := StoredModel(self.model)).is_paraphraser:
            raise InputError(
                f"{self.model} is no paraphraser; use predict, or give a folder of fit-paraphraser"
            )
        return stored
