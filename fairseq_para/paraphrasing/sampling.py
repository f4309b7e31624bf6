"""How drafts are drawn and checked, by `paraphrase` and `augment` alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_para.datasets.splits import SEED
from fairseq_para.entailment.verifier import compiled
from fairseq_para.errors import InputError
from fairseq_para.paraphrasing.writers.choice import PARALLEL_REQUESTS, choose_writer
from fairseq_para.paraphrasing.writers.interface import Writer

MIN_CHANGE = 0.3


@dataclass(frozen=True)
class ModelSettings:
    model: str
    url: str | None = None
    parallel: int = PARALLEL_REQUESTS
    oracle: str | None = None  # By default, the writer's own.
    oracle_labels: str | None = None
    int8: bool = False
    device: str | None = None

    def writer(self) -> Writer:
        return choose_writer(self.model, self.url, self.parallel, self.device)


@dataclass(frozen=True)
class SearchSettings:
    samples: int | None = None  # By default, the writer's own.
    fast: bool = False  # The likeliest output, which nothing checks.
    seed: int = SEED
    keep: Sequence[str] = ()
    min_change: float = MIN_CHANGE

    def __post_init__(self) -> None:
        if self.samples is not None and self.samples < 1:
            raise InputError(f"the number of samples must be at least 1, not {self.samples}")
        if not 0 <= self.min_change <= 1:
            raise InputError(f"min_change must be from 0 to 1, not {self.min_change}")
        compiled(self.keep)  # Refuses a bad pattern before any model is loaded.
        if self.fast and self.keep:
            raise InputError("--keep needs the checks that --fast leaves out; choose one")
