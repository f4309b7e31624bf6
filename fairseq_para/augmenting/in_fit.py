"""`augment` as the first step of `fit`, which gives it the training rows alone."""

import gc
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from fairseq_para.augmenting.augment import Augment
from fairseq_para.augmenting.kinds import RowSettings
from fairseq_para.datasets.corpus import read_corpus, table_lines
from fairseq_para.errors import InputError
from fairseq_para.evaluation.report import Additions
from fairseq_para.files.documents import Opened
from fairseq_para.files.reading import PathLike
from fairseq_para.files.resuming import Record
from fairseq_para.files.writing import write_lines
from fairseq_para.memory import bound_kernel_caches, release_freed_memory
from fairseq_para.paraphrasing.sampling import ModelSettings, SearchSettings
from fairseq_para.parsing.fit_data import FitData
from fairseq_para.pretrained.choices import findable

BUDGET = 200  # Frames. More would take longer than the training that they serve.
_MIN_CHANGE = 0.15  # A parser also learns from one new verb, which a reader would find timid.
_NEW_ROWS = 6  # For each old one.


@dataclass(frozen=True)
class InFit:
    models: ModelSettings
    budget: int
    cache: Path | None = None

    @classmethod
    def of(
        cls,
        writer: PathLike | None,
        url: str | None,
        budget: int | None,
        cache: PathLike | None,
        on_cpu: bool,
    ) -> "InFit | None":
        if not writer:
            if url or budget or cache:
                raise InputError(
                    "--url, --augment-budget and --augment-cache need --augment WRITER"
                )
            return None
        models = ModelSettings(os.fspath(writer), url, device="cpu" if on_cpu else None)
        return cls(models, budget or BUDGET, Path(cache) if cache else None)

    def made_from(self) -> object:
        return [findable(self.models.model), self.budget]

    def __call__(self, data: FitData, out: Path) -> Additions:
        record = Record((work := out.parent) / "record.json")
        made_from = [data.digest("train"), data.values, self.made_from()]
        if not record.is_done("begun", made_from):
            shutil.rmtree(work, ignore_errors=True)
            write_lines(work / "given.tsv", table_lines(data.splits["train"]))
            record.update(begun=made_from)
        # Once the rows are made, neither the writer nor its server is needed again.
        if not ("summary" in record.read() and out.exists()):
            record.update(**self._augment(data, work / "given.tsv", out))
            _release_models()
        done = record.read()
        return Additions(read_corpus(out).families(), done["summary"], done.get("values", {}))

    def _augment(self, data: FitData, given: Path, out: Path) -> dict[str, object]:
        bound_kernel_caches()
        rows = RowSettings(per_row=_NEW_ROWS, budget=self.budget, values=data.values or None)
        # One seed for all fits, so that runs with different --seed can share a cache.
        search = SearchSettings(min_change=_MIN_CHANGE)
        augment = Augment(Opened(given), out, rows, self.models, search, for_training=True)
        return {"summary": augment.run(self.cache), "values": augment.new_values}


def _release_models() -> None:
    """Training runs in another process, and needs the memory."""
    import torch

    gc.collect()
    release_freed_memory()
    torch.cuda.empty_cache()
