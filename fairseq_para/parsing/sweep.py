"""The staged search of Min et al.: the baseline's learning rate, the weights, then the rate again.

Each trial is a `fit` in a folder of its own, so a stopped sweep loses nothing that `fit` keeps.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from fairseq_para.errors import CommandFailed, InputError
from fairseq_para.files.reading import read_lines
from fairseq_para.files.versions import stamp
from fairseq_para.files.writing import locked, write_json
from fairseq_para.progress import note
from fairseq_para.training import logs
from fairseq_para.training.commands import (
    as_arguments,
    check_status,
    ending_with_parent,
    given_values,
)
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.schedule import WEIGHT_FLAGS

# What `sweep` tries. The values of α and β are the published ones.
SEARCHED = {
    "--lr": "0.002,0.004,0.008",
    "--para-gen-weight": "1,0.1,0.01",
    "--para-detect-weight": "1.25,1,0.75,0.5",
    "--para-contrast-weight": "1,0.5,0.25",
}


class Trial(NamedTuple):
    rate: float
    weights: tuple[float, ...] = (0, 0, 0)  # As in `WEIGHT_FLAGS`.

    @property
    def name(self) -> str:
        kinds = (flag.split("-")[3] for flag in WEIGHT_FLAGS)
        used = (f"_{kind}{w:g}" for kind, w in zip(kinds, self.weights, strict=True) if w)
        return f"lr{self.rate:g}{''.join(used)}"

    def flags(self) -> list[str]:
        used = {flag: w for flag, w in zip(WEIGHT_FLAGS, self.weights, strict=True) if w}
        return as_arguments({"--lr": self.rate, **used})


@dataclass
class Sweep:
    out: Path
    fit_arguments: Sequence[str]  # All but the test rows, which no trial sees.
    extra: Sequence[str]
    jobs: int
    scores: dict[Trial, float] = field(default_factory=dict)
    metric: str = ""
    _sign: int = 1

    def run(
        self, rates: Sequence[float], weights: Sequence[Sequence[float]], test: Path | None
    ) -> Trial:
        """Leaves a copy of the best trial in `best`, scored on `test` if that is given."""
        if searched := {"--lr", *WEIGHT_FLAGS}.intersection(given_values(self.extra)):
            raise InputError(f"the sweep chooses {min(searched)}; give its values before the --")
        if (self.out / "best").exists() and not (self.out / "sweep.json").exists():
            raise InputError(f"{self.out / 'best'} is in the way; use a new --out")
        with locked(self.out / ".lock", f"another sweep is running in {self.out}"):
            best = self._stage("the baseline's learning rate", [*map(Trial, rates)])
            if any(map(any, weights)):
                best = self._stage("the weights", [Trial(best.rate, w) for w in product(*weights)])
                best = self._stage(
                    "the learning rate again", [Trial(r, best.weights) for r in rates]
                )
            # The losses may earn nothing, and then a baseline wins.
            best = max([best, *self.scores], key=lambda trial: self._sign * self.scores[trial])
            self._keep(best, test)
        return best

    def _stage(self, title: str, trials: Sequence[Trial]) -> Trial:
        new = [trial for trial in dict.fromkeys(trials) if trial not in self.scores]
        note(f"searching {title}: {len(new)} to try, up to {self.jobs} at once")
        pool = ThreadPoolExecutor(self.jobs)
        try:
            for trial, score in zip(new, pool.map(self._try, new), strict=True):
                if score is not None:
                    self.scores[trial] = score
                    note(f"{trial.name}: validation {self.metric} {score:g}")
        finally:
            pool.shutdown(cancel_futures=True)
        if not (finished := [trial for trial in trials if trial in self.scores]):
            raise CommandFailed(f"every trial of {title} failed; see the logs in {self.out}")
        return max(finished, key=lambda trial: self._sign * self.scores[trial])

    def _try(self, trial: Trial) -> float | None:
        """None for a trial that broke down, as one at too high a rate can."""
        folder = ModelFolder(self.out / trial.name)
        try:
            self._fit(trial, folder.path)
        except CommandFailed as error:
            note(f"warning: left out, since {error}")
            return None
        settings = given_values(folder.read_record()["settings"])
        self.metric = settings["--best-checkpoint-metric"]
        self._sign = 1 if "--maximize-best-checkpoint-metric" in settings else -1
        curve = logs.learning_curves(read_lines(folder.logs / "train.log"))[f"valid_{self.metric}"]
        return max(curve.values(), key=lambda score: self._sign * score)

    def _keep(self, best: Trial, test: Path | None) -> None:
        kept, record = self.out / "best", self.out / "sweep.json"
        scores: Mapping[str, float] = {trial.name: score for trial, score in self.scores.items()}
        write_json(record, stamp(metric=self.metric, best=best.name, scores=scores))
        partial = self.out / ".best.partial"
        for stale in (partial, kept):
            shutil.rmtree(stale, ignore_errors=True)
        shutil.copytree(self.out / best.name, partial).rename(kept)
        if test:
            self._fit(best, kept, "--test", str(test))

    def _fit(self, trial: Trial, folder: Path, *more: str) -> None:
        command = [sys.executable, "-m", "fairseq_para", "fit", *self.fit_arguments, *more]
        command += ["--aux", "none", "--out", str(folder), "--", *self.extra, *trial.flags()]
        threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // self.jobs))}
        log = folder.with_name(f"{folder.name}.log")
        with open(log, "w", encoding="utf-8") as file:
            status = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                env=threads | dict(os.environ),
                preexec_fn=ending_with_parent(),
            ).returncode
        check_status(trial.name, status, ["", *read_lines(log)][-1], log)
