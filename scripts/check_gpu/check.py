"""The steps of scripts/check-gpu.sh. Usage: check.py NEW_FOLDER [CASE...]"""

import math
import os
import shutil
import subprocess
import sys
import traceback
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import fairseq_cli.train  # noqa: F401  The plugin mends fairseq only inside its commands.
import torch
from material import write_material
from runs import Case, Run, fairseq, rows_a_second

from fairseq_para.english.parser import PARSER_VARIABLE
from fairseq_para.pretrained.choices import EXACT_VARIABLE
from fairseq_para.pretrained.gpu import gpu_fault, has_gpu
from fairseq_para.registered import MULTITASK, PARAPHRASING

# Each device draws other random numbers, so dropout would part the runs that are compared.
_SIZES = (
    "--encoder-embed-dim 64 --encoder-hidden-size 64 --decoder-embed-dim 64 "
    "--decoder-hidden-size 64 --decoder-out-embed-dim 64 --dropout 0 --lr 0.01"
)
_LIKELIHOOD = "--criterion paraphrase_multitask"
_LSTM = f"--arch para_lstm {_SIZES} --word-dropout 0 --rare-word-dropout 0"
_PARSER = f"{_LSTM} {_LIKELIHOOD} --para-gen-weight 1 --para-contrast-weight 0.5"
_SPANS = "--copy-attention span --target-names spans --spelling-buckets 512 --word-shapes"
_T5 = "--arch para_pretrained --pretrained-generator t5 --dropout 0"
_REWARDS = "--criterion erap --erap-oracle bert --erap-similarity-model bert --lr 0.0001"
_PRETRAINING = "--encoder-pretraining-updates 4"
CASES = {
    "lstm": Case(MULTITASK, f"--arch lstm {_SIZES} --criterion cross_entropy", 10),
    "spans": Case(MULTITASK, f"{_PARSER} {_SPANS}", 10),
    "published": Case(MULTITASK, f"{_PARSER} --input-feeding --para-detect-weight 1", 10),
    "gran": Case(MULTITASK, f"{_PARSER} --encoder-type gran {_PRETRAINING}", 10),
    "features": Case(MULTITASK, f"{_PARSER} --pretrained-encoder bert", 10),
    "bert": Case(
        MULTITASK, f"{_PARSER} --encoder-type bert --pretrained-encoder bert {_PRETRAINING}", 10
    ),
    "paraphraser": Case(PARAPHRASING, f"{_LSTM} {_LIKELIHOOD}", 15),
    "t5": Case(PARAPHRASING, f"{_T5} {_LIKELIHOOD} --lr 0.01", 25),
    "erap": Case(PARAPHRASING, f"{_LSTM} {_REWARDS} --batch-size 8", 2, "paraphraser"),
    "erap-t5": Case(PARAPHRASING, f"{_T5} {_REWARDS} --batch-size 8", 2, "t5"),
}
# One stands twice, so that it also resumes from itself.
_GPU_PRECISIONS = ("--fp16", "--memory-efficient-fp16", "--memory-efficient-fp16", "--amp")
_SCORE_TOLERANCE = {"fp32": 0.02, "half": 0.1}  # Bits a word. cuDNN rounds fp32 products to TF32.
_LOSS_TOLERANCE = 0.25  # Of the CPU's loss, or of 1. Rounding alone has moved a loss by 14%.
_LEAST_SAME_OUTPUTS = 0.75  # A model so little trained has near ties, which rounding may turn.


class Failure(Exception):
    pass


class Figures(NamedTuple):
    rows_a_second: float
    loss: float
    cpu_loss: float
    score_gap: float
    same_outputs: float

    def cells(self, lstm_speed: float | None) -> list[str]:
        return [
            f"{self.rows_a_second:,.0f}",
            f"{self.rows_a_second / lstm_speed:.2f}" if lstm_speed else "",
            f"{self.loss:.3f} ({self.cpu_loss:.3f})",
            f"{self.score_gap:.4f}",
            f"{self.same_outputs:.0%}",
        ]


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def hardware(precision: str, on_gpu: bool) -> list[str]:
    """Also tells pretrained models, which choose their own precision."""
    os.environ[EXACT_VARIABLE] = "1" if precision == "fp32" else ""
    half = ["--fp16"] if on_gpu else ["--fp16", "--fp16-no-flatten-grads"]
    return ["--cpu"] * (not on_gpu) + half * (precision == "half")


def leg(run: Run, first: int, last: int, flags: Sequence[str]) -> dict[str, dict[int, float]]:
    curves = run.train(last, flags)
    norms = curves.get("gnorm", {})
    require([*norms] == [*range(first, last + 1)], f"updates {first} to {last} were not those made")
    require(all(map(math.isfinite, norms.values())), "a gradient was not finite")
    require(first == last or any(norms.values()), "every gradient was zero")
    return curves


@cache
def cpu_loss(name: str) -> float:
    """Of an unbroken run in fp32."""
    case = CASES[name]
    if case.start:
        cpu_loss(case.start)
    run, end = Run(case, Path(name, "reference")), 2 * case.updates
    return leg(run, 1, end, hardware("fp32", False))["valid_loss"][end]


def check(name: str, precision: str) -> Figures:
    case, expected = CASES[name], cpu_loss(name)
    run, stop, end = Run(case, Path(name, precision)), case.updates, 2 * case.updates
    before = leg(run, 1, stop, hardware(precision, has_gpu()))["valid_loss"][stop]
    curves = leg(run, stop + 1, end, hardware(precision, has_gpu()))
    loss = curves["valid_loss"][end]
    if case.start:  # Rewards learn from samples, and each device draws its own.
        require(loss < 0, "no output earned a reward")
    else:
        require(loss < before, f"the loss went from {before} to {loss} after resuming")
        require(
            loss <= expected + _LOSS_TOLERANCE * max(1, expected),
            f"loss {loss}, and {expected} on the CPU",
        )

    here, on_cpu = run.decode(hardware(precision, has_gpu())), run.decode(hardware("fp32", False))
    gaps = [abs(x - y) for x, y in zip(here[0], on_cpu[0], strict=True)]
    same = sum(x == y for x, y in zip(here[1], on_cpu[1], strict=True)) / len(gaps)
    require(all(x <= _SCORE_TOLERANCE[precision] for x in gaps), f"scores differ by {max(gaps):g}")
    require(same >= _LEAST_SAME_OUTPUTS, f"only {same:.0%} of the outputs are the CPU's")
    # The run goes on in each precision that only a GPU has, and then on the CPU.
    others = [[flag] for flag in _GPU_PRECISIONS if has_gpu() and precision == "fp32"]
    for update, flags in enumerate([*others, hardware("fp32", False)], end + 1):
        leg(run, update, update, flags)
    return Figures(rows_a_second(curves), loss, expected, max(gaps), same)


def check_commands() -> None:
    """Both main jobs as a user starts them, on the device and in the precision that they choose."""
    os.environ.pop(EXACT_VARIABLE, None)
    fit = "fit --train rows/train.tsv --valid rows/valid.tsv --out parser -- --max-update 60"
    rewrite = (
        "fit-paraphraser --train pairs/train.tsv --valid pairs/valid.tsv --out writer "
        "--oracle bert --similarity-model bert --reward-updates 1 -- --max-update 30"
    )
    answer = "paraphrase writer pairs/valid.src --relation equivalent --unconfirmed"
    with open("commands.log", "w") as log:
        for command in (fit, "predict parser rows/valid.src", rewrite, answer):
            arguments = [sys.executable, "-m", "fairseq_para", *command.split()]
            done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=log, check=False)
            name = command.split()[0]
            require(not done.returncode, f"{name} ended with status {done.returncode}")
            require(name.startswith("fit") or done.stdout.strip(), f"{name} printed nothing")


def binarize() -> None:
    for task, text, more in (
        (MULTITASK, "rows", []),
        (PARAPHRASING, "pairs", ["--joined-dictionary"]),
    ):
        files = ["--trainpref", f"{text}/train", "--validpref", f"{text}/valid"]
        flags = ["--task", task, "-s", "src", "-t", "tgt", *files, "--destdir", f"{task}-bin"]
        fairseq("preprocess", [*flags, *more], Path("preprocess.log"))
    for relations in Path("pairs").glob("*.relation"):
        shutil.copy(relations, f"{PARAPHRASING}-bin")


def explained(error: BaseException) -> str:
    with open("errors.log", "a") as log:
        traceback.print_exception(error, file=log)
    return f"FAILED: {error}".partition("\n")[0]


def print_table(names: Sequence[str]) -> list[bool]:
    """Returns whether each row passed."""
    print("| Case | Precision | Rows/s | × lstm | Loss (CPU's) | Score gap | Same outputs |")
    print("|---" * 7 + "|")
    passed, lstm_speeds = [], dict[str, float]()
    for name in names:
        for precision in _SCORE_TOLERANCE:
            try:
                figures = check(name, precision)
                if name == "lstm":
                    lstm_speeds[precision] = figures.rows_a_second
                cells = figures.cells(lstm_speeds.get(precision))
            except (Exception, SystemExit) as error:
                cells = [explained(error)]
            passed.append(len(cells) > 1)
            print("|", " | ".join([name, precision, *cells]), "|", flush=True)
    return passed


def main(folder: Path, asked: Sequence[str]) -> int:
    known = [*CASES, "commands"]
    if unknown := [name for name in asked if name not in known]:
        print(f"error: no case {unknown[0]}; choose from {', '.join(known)}", file=sys.stderr)
        return 2
    if fault := gpu_fault():
        print(f"error: {fault}", file=sys.stderr)
        return 1
    device = torch.cuda.get_device_name() if has_gpu() else "the CPU, since there is no GPU"
    print(f"Checking torch {torch.__version__} on {device}.\n", flush=True)
    folder.mkdir()
    os.chdir(folder)
    write_material(Path())
    os.environ[PARSER_VARIABLE] = str(Path("parser").resolve())
    binarize()
    passed = print_table([name for name in CASES if name in (asked or known)])
    if "commands" in (asked or known):
        try:
            check_commands()
            passed.append(True)
            print("\nfit, predict, fit-paraphraser and paraphrase ran.")
        except Failure as error:
            passed.append(False)
            print(f"\n{explained(error)}")
    print(f"\n{sum(passed)} passed, {passed.count(False)} failed")
    if not has_gpu():
        print("Every step ran on the CPU, so this says nothing about a GPU.")
    if not all(passed):
        print(f"The logs are in {folder}")
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute(), sys.argv[2:]))
