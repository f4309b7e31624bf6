"""Fine-tunes an oracle on NLI files, and writes it as a Hugging Face model folder. It resumes."""

from __future__ import annotations

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairseq_para.datasets.splits import SEED
from fairseq_para.entailment.nli import Example, NliCorpus, read_nli
from fairseq_para.errors import InputError
from fairseq_para.files.resuming import Record
from fairseq_para.files.schema import NO_COLUMNS, Columns
from fairseq_para.files.versions import digest
from fairseq_para.pretrained.choices import FAST_ORACLE, ModelChoice
from fairseq_para.progress import counting, note

if TYPE_CHECKING:
    from fairseq_para.entailment.oracle_training import Classifier, Training

# Training runs this many times as long as the last save took, so that saving costs about 2% on any
# model and disk. The first save follows the first update, which shows at once that there is room.
TRAINING_PER_SAVE = 50


@dataclass(frozen=True)
class OracleSettings:
    base: str = FAST_ORACLE
    base_labels: str | None = None
    epochs: int = 2  # This and the rate are the usual ones for fine-tuning a BERT.
    lr: float = 2e-5
    seed: int = SEED
    device: str | None = None


class Accuracy(NamedTuple):
    name: str
    before: float
    after: float


def fit_oracle(
    train: Sequence[Path],
    valid: Sequence[Path],
    out: Path,
    settings: OracleSettings,
    columns: Columns = NO_COLUMNS,
) -> list[Accuracy]:
    """The accuracy on each validation file. Those files may change from one run to the next."""
    corpora = [read_nli(path, columns=columns) for path in train]
    held_out = [read_nli(path, "trial", columns) for path in valid]
    for corpus in (*corpora, *held_out):
        note(corpus.summary())
    examples = [example for corpus in corpora for example in corpus.examples]
    return _Run(examples, out.resolve(), settings).scored_on(held_out)


class _Run:
    def __init__(self, examples: Sequence[Example], out: Path, settings: OracleSettings) -> None:
        self._examples, self._out, self._settings = examples, out, settings
        self._record = Record.beside(out)
        self._checkpoint = out.with_name(f".{out.name}.checkpoint")

    def scored_on(self, held_out: Sequence[NliCorpus]) -> list[Accuracy]:
        out, settings = self._out, self._settings
        made_from = {**vars(settings), "data": digest(self._examples)}
        del made_from["device"]  # A run may move to another.
        with self._record.claim(
            "fit-oracle", out, made_from, writes=self._work(), has_work=lambda: bool(self._work())
        ):
            is_finished = any(out.glob("*"))
            if is_finished and not self._record.is_done("trained"):
                raise InputError(f"{out} is not empty; use a new --out")
            model = self._load(ModelChoice(settings.base, "--base", settings.base_labels))
            before = [model.accuracy(corpus.examples) for corpus in held_out]
            if is_finished:
                note(f"training is already finished in {out}")
                model = self._load(ModelChoice(str(out), "--out"))
            else:
                self._train(model)
            self._checkpoint.unlink(missing_ok=True)
        return [
            Accuracy(corpus.name, accuracy, model.accuracy(corpus.examples))
            for corpus, accuracy in zip(held_out, before, strict=True)
        ]

    def _work(self) -> list[Path]:
        return [path for path in (*self._out.glob("*"), self._checkpoint) if path.exists()]

    def _load(self, choice: ModelChoice) -> Classifier:
        from fairseq_para.entailment.oracle_training import Classifier  # Imports torch: seconds.

        return Classifier(choice, self._settings.seed, self._settings.device)

    def _train(self, model: Classifier) -> None:
        from fairseq_para.entailment.oracle_training import Training

        partial = self._out.with_name(f".{self._out.name}.partial")
        with self._record.step("trained"):
            self._finish(Training(model, self._examples, self._settings.epochs, self._settings.lr))
            shutil.rmtree(partial, ignore_errors=True)
            model.save(partial)
        partial.replace(self._out)

    def _finish(self, training: Training) -> None:
        if self._checkpoint.exists():
            training.restore(self._checkpoint)
            note(f"resuming after update {training.done:,} of {training.total:,}")
        next_save = time.monotonic()
        with counting(training.total, "update", training.done) as advance:
            while training.done < training.total:
                training.update()
                advance(1)
                if (start := time.monotonic()) >= next_save:
                    training.save(self._checkpoint)
                    next_save = start + (1 + TRAINING_PER_SAVE) * (time.monotonic() - start)
