"""The staged search of Min et al.: the baseline's learning rate, the weights, then the rate again.

Each trial is a `fit` in a folder of its own, so a stopped sweep loses nothing that `fit` keeps.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from fairseq_para.errors import CommandFailed, InputError
from fairseq_para.files.reading import read_lines
from fairseq_para.files.resuming import Record
from fairseq_para.files.versions import stamp
from fairseq_para.files.writing import write_json
from fairseq_para.parsing.fit_data import FitFiles
from fairseq_para.parsing.settings import WEIGHT_FLAGS, LossWeights, ParserSettings
from fairseq_para.progress import note
from fairseq_para.training.commands import check_status, end_with_parent
from fairseq_para.training.flags import as_arguments
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.trainer import Validation


class Grid(NamedTuple):
    """What a sweep tries. The values of α and β are those of the paper, and of its code."""

    rates: Sequence[float] = (0.002, 0.004, 0.008)
    gen: Sequence[float] = (1.0, 0.1, 0.01)
    detect: Sequence[float] = (1.25, 1.0, 0.75, 0.5, 0.01)
    contrast: Sequence[float] = (1.0, 0.5, 0.25)

    def weights(self, used: LossWeights) -> list[LossWeights]:
        axes = zip((self.gen, self.detect, self.contrast), used, strict=True)
        return [LossWeights(*x) for x in product(*(axis if on else [0] for axis, on in axes))]


class Trial(NamedTuple):
    rate: float
    weights: LossWeights = LossWeights()

    @property
    def name(self) -> str:
        used = (f"_{kind}{weight:g}" for kind, weight in self.weights._asdict().items() if weight)
        return f"lr{self.rate:g}{''.join(used)}"

    def flags(self) -> list[str]:
        used = {flag: weight for flag, weight in self.weights.flags().items() if weight}
        return as_arguments({"--lr": self.rate, **used})


class SweepResult(NamedTuple):
    best: Trial
    folder: ModelFolder  # A copy of the best trial's, with test scores if there are test rows.
    validations: dict[Trial, Validation]


@dataclass
class Sweep:
    files: FitFiles[Path]
    out: Path
    settings: ParserSettings
    jobs: int
    _validations: dict[Trial, Validation] = field(default_factory=dict, init=False)

    def run(self, grid: Grid) -> SweepResult:
        if searched := {"--lr", *WEIGHT_FLAGS}.intersection(self.settings.user.values):
            raise InputError(f"the sweep chooses {min(searched)}; give its values before the --")
        kept, record = ModelFolder(self.out / "best"), Record(self.out / ".run")
        # Each trial refuses other data or flags itself, and the grid may grow.
        with record.claim("sweep", self.out, {}, writes=[kept.path], has_work=lambda: True):
            best = self._search(grid)
            self._keep(best, kept)
        return SweepResult(best, kept, self._validations)

    def _search(self, grid: Grid) -> Trial:
        best = self._stage("the baseline's learning rate", [*map(Trial, grid.rates)])
        if any(used := self.settings.weights()):
            best = self._stage("the weights", [Trial(best.rate, x) for x in grid.weights(used)])
            again = [Trial(rate, best.weights) for rate in grid.rates]
            best = self._stage("the learning rate again", again)
        # The losses may earn nothing, and then a baseline wins.
        return self._best([best, *self._validations])

    def _stage(self, title: str, trials: Sequence[Trial]) -> Trial:
        new = [trial for trial in dict.fromkeys(trials) if trial not in self._validations]
        note(f"searching {title}: {len(new)} to try, up to {self.jobs} at once")
        pool = ThreadPoolExecutor(self.jobs)
        try:
            for trial, validation in zip(new, pool.map(self._try, new), strict=True):
                if validation:
                    self._validations[trial] = validation
                    note(f"{trial.name}: validation {validation.metric} {validation.score:g}")
        finally:
            pool.shutdown(cancel_futures=True)
        if not (finished := [trial for trial in trials if trial in self._validations]):
            raise CommandFailed(f"every trial of {title} failed; see the logs in {self.out}")
        return self._best(finished)

    def _best(self, trials: Sequence[Trial]) -> Trial:
        return max(trials, key=lambda trial: self._validations[trial].merit())

    def _try(self, trial: Trial) -> Validation | None:
        """None for a trial that broke down, as one at too high a rate can."""
        folder = ModelFolder(self.out / trial.name)
        try:
            self._fit(trial, folder.path, test=None)
        except CommandFailed as error:
            note(f"warning: left out, since {error}")
            return None
        return Validation(**folder.read_record()["validation"])

    def _keep(self, best: Trial, kept: ModelFolder) -> None:
        scores = {trial.name: found.score for trial, found in self._validations.items()}
        summary = stamp(metric=self._validations[best].metric, best=best.name, scores=scores)
        write_json(self.out / "sweep.json", summary)
        winner, partial = ModelFolder(self.out / best.name), self.out / ".best.partial"
        # A copy of the same run stays, with the test scores that it has.
        if not (kept.is_trained() and kept.read_record()["run"] == winner.read_record()["run"]):
            for stale in (partial, kept.path):
                shutil.rmtree(stale, ignore_errors=True)
            shutil.copytree(winner.path, partial).rename(kept.path)
        if self.files.test:
            self._fit(best, kept.path, self.files.test)

    def _fit(self, trial: Trial, folder: Path, test: Path | None) -> None:
        threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // self.jobs))}
        log = folder.with_name(f"{folder.name}.log")
        with open(log, "w", encoding="utf-8") as file:
            status = subprocess.run(
                [sys.executable, "-m", "fairseq_para", *self._arguments(trial, folder, test)],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                env=threads | dict(os.environ),
                preexec_fn=end_with_parent,
            ).returncode
        check_status(trial.name, status, ["", *read_lines(log)][-1], log)

    def _arguments(self, trial: Trial, folder: Path, test: Path | None) -> list[str]:
        files, settings = self.files, self.settings
        flags = {
            "--valid": files.valid,
            "--test": test,
            "--domains": files.domains,
            "--encoder": settings.encoder,
            "--values": files.values,
            "--subwords": settings.subwords,
            "--subword-count": settings.subword_count,
            "--seed": settings.seed,
            "--aux": "none",
            "--out": folder,
        }
        fields = (f"--field={name}={column}" for name, column in files.columns.items())
        train = map(str, files.train if isinstance(files.train, list) else [files.train])
        given = ["--train", *train, *as_arguments(flags), *fields]
        return ["fit", *given, "--", *settings.user.words, *trial.flags()]
