"""One model's runs of fairseq's commands. They share this process, which saves their start-up."""

import importlib
import io
import logging
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fairseq import checkpoint_utils

from fairseq_para.training.logs import learning_curves

_BATCH = 32
_COMMON = (
    f"--optimizer para_adam --clip-norm 1 --batch-size {_BATCH} --num-workers 0 "
    "--distributed-world-size 1 --log-format json --log-interval 1 --no-epoch-checkpoints "
    "--validate-interval 1000 --save-interval 1000"
)
_HYPOTHESIS = re.compile(r"^H-(\d+)\t(\S+)\t(.*)$", re.M)


class Case(NamedTuple):
    task: str
    flags: str
    updates: int  # Before the stop, and as many after it.
    start: str = ""  # The case whose model this one tunes.


class Decoded(NamedTuple):
    reference_scores: list[float]  # In bits a word.
    outputs: list[str]


def fairseq(command: str, arguments: Sequence[object], log: Path) -> str:
    """What the command printed, which also goes to `log`."""
    printed = io.StringIO()
    main = importlib.import_module(f"fairseq_cli.{command}").cli_main
    logging.basicConfig(stream=printed, level="INFO", format="| %(name)s | %(message)s", force=True)
    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # Left there by the last run.
    sys.argv = [f"fairseq-{command}", *map(str, arguments), "--user-dir", "fairseq_para"]
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            main()
    finally:
        log.parent.mkdir(parents=True, exist_ok=True)
        with open(log, "a", encoding="utf-8") as file:
            print("$", *sys.argv, f"\n{printed.getvalue()}", file=file)
    return printed.getvalue()


@dataclass(frozen=True)
class Run:
    case: Case
    folder: Path

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint_last.pt"

    def train(self, updates: int, hardware: Sequence[str]) -> dict[str, dict[int, float]]:
        """Each figure that this leg of the run logged, by update."""
        flags = [*_COMMON.split(), *self.case.flags.split(), *hardware, "--max-update", updates]
        if self.case.start and not self.checkpoint.exists():
            flags += ["--finetune-from-model", f"{self.case.start}/reference/checkpoint_last.pt"]
        return learning_curves(self._run("train", *flags, "--save-dir", self.folder).split("\n"))

    def decode(self, hardware: Sequence[str]) -> Decoded:
        flags = ["--path", self.checkpoint, "--gen-subset", "valid", "--batch-size", _BATCH]
        flags += ["--num-workers", 0, "--beam", 2, "--max-len-b", 30, *hardware]
        scored, searched = (
            sorted(_HYPOTHESIS.findall(self._run("generate", *flags, *more)))
            for more in (["--score-reference"], [])
        )
        return Decoded([float(row[1]) for row in scored], [row[2] for row in searched])

    def _run(self, command: str, *flags: object) -> str:
        task = self.case.task
        return fairseq(command, [f"{task}-bin", "--task", task, *flags], self.folder / "log")


def rows_a_second(curves: dict[str, dict[int, float]]) -> float:
    """The median over updates, which leaves out the first one's start-up."""
    return median(rate * curves["bsz"][update] for update, rate in curves["ups"].items())
