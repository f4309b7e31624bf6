"""Samples a second of whole `erap` updates, beside the pairs that the bare oracle judges.

Usage: python benchmarks/rewards.py MODEL [UPDATES]

MODEL is a folder of `fit-paraphraser --reward-updates 0`. The bare oracle is transformers' own
model in fp32, on that folder's training pairs, both ways, in sorted batches of 32.
"""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

from fairseq_para.files.reading import read_lines
from fairseq_para.files.writing import write_lines
from fairseq_para.modules.layers import speed_up_linear_layers
from fairseq_para.pretrained.choices import FAST_ORACLE, ModelChoice
from fairseq_para.pretrained.loading import from_pretrained
from fairseq_para.pretrained.precision import EXACT_VARIABLE
from fairseq_para.registered import PARAPHRASING
from fairseq_para.training.logs import parse_statistics

BATCH, JUDGED, SAMPLES = 32, 256, 32
WARM_UP = 2


def bare_oracle_speed(pairs: list[tuple[str, str]], with_our_kernels: bool) -> float:
    choice = ModelChoice(FAST_ORACLE, "the oracle")
    network = from_pretrained("AutoModelForSequenceClassification", choice, dtype=torch.float32)
    tokenizer = from_pretrained("AutoTokenizer", choice)
    if with_our_kernels:
        speed_up_linear_layers(network)
    network.eval().requires_grad_(False)(
        **tokenizer(pairs[:BATCH], padding=True, return_tensors="pt")
    )
    both_ways = [*pairs, *(pair[::-1] for pair in pairs)]
    both_ways.sort(key=lambda pair: len(tokenizer(*pair)["input_ids"]))
    start = time.monotonic()
    with torch.no_grad():
        for at in range(0, len(both_ways), BATCH):
            network(**tokenizer(both_ways[at : at + BATCH], padding=True, return_tensors="pt"))
    return len(pairs) / (time.monotonic() - start)


def update_speed(model: Path, pairs: Path, updates: int, variables: dict[str, str]) -> float:
    asking = ["fairseq-para", "flags", "--stage", "rewards", "--train", str(pairs), "--", "--cpu"]
    command = ["fairseq-train", str(model / "data-bin"), "--user-dir", "fairseq_para"]
    command += ["--task", PARAPHRASING, *shlex.split(subprocess.check_output(asking, text=True))]
    command += ["--finetune-from-model", str(model / "checkpoint_best.pt"), "--no-save"]
    command += ["--max-update", str(WARM_UP + updates), "--disable-validation"]
    command += ["--log-format", "json", "--log-interval", "1", "--save-dir", str(pairs.parent)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | variables
    ) as process:
        lines = (parse_statistics(line.rstrip()) for line in process.stdout or ())
        ends = [time.monotonic() for line in lines if "reward" in line]
    if process.returncode:
        sys.exit(process.returncode)
    return updates * SAMPLES / (ends[-1] - ends[WARM_UP - 1])


def main(folder: str, updates: str = "15") -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    model = Path(folder)
    files = "text/train.src", "text/train.tgt", "data-bin/train.relation"
    rows = list(zip(*(read_lines(model / name) for name in files), strict=True))
    judged = [row[:2] for row in random.Random(1).sample(rows, min(JUDGED, len(rows)))]
    for name, ours in [("The bare oracle", False), ("With our fp32 kernels", True)]:
        print(f"{name}: {bare_oracle_speed(judged, ours):.1f} pairs a second", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_lines(pairs := Path(scratch, "pairs.tsv"), map("\t".join, rows))
        for name, variables in [("the default", {}), ("all in fp32", {EXACT_VARIABLE: "1"})]:
            speed = update_speed(model, pairs, int(updates), variables)
            print(f"A whole update, {name}: {speed:.1f} samples a second", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
