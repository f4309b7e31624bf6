"""The time that a loaded model takes for one sentence, here and at another commit.

Usage: python benchmarks/latency.py TRAIN TEXTS OUT COMMIT

Each version runs `fit` on TRAIN, and its model is kept in OUT. TEXTS is a file of pairs, whose
sources are the sentences. The versions take turns at each, on one thread, so a machine whose speed
drifts treats them alike. The first sentences warm them up, and no sentence is given twice.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from random import Random

import numpy as np

from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.evaluation.tables import markdown

REPOSITORY = Path(__file__).resolve().parent.parent
WARMING_SENTENCES = 100
_ANSWERING = """
import json, sys, time, fairseq_para
answer = getattr(fairseq_para.load(sys.argv[1]), sys.argv[2])
for line in sys.stdin:
    text, start = json.loads(line), time.perf_counter()
    answer([text])
    print("seconds", time.perf_counter() - start, flush=True)
"""


def git(*arguments: str) -> bytes:
    return subprocess.check_output(["git", *arguments], cwd=REPOSITORY)


def exported(commit: str, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "x"], input=git("archive", commit), cwd=folder, check=True)
    return folder


def answering(code: Path, train: Path, model: Path, method: str) -> subprocess.Popen[str]:
    """Python imports the package from the folder that it starts in."""
    fit = [sys.executable, "-m", "fairseq_para", "fit", "--train", train, "--out", model]
    subprocess.run(fit, cwd=code, stdout=sys.stderr, check=True)
    command, pipe = [sys.executable, "-c", _ANSWERING, model, method], subprocess.PIPE
    return subprocess.Popen(command, cwd=code, stdin=pipe, stdout=pipe, text=True)


def seconds_for(text: str, process: subprocess.Popen[str]) -> float:
    print(json.dumps(text), file=process.stdin, flush=True)
    for line in process.stdout:
        if line.startswith("seconds "):
            return float(line.split()[1])
    sys.exit(f"a model stopped at this sentence: {text}")


def main(train: str, texts: str, folder: str, commit: str) -> None:
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    rows, out = Path(train).resolve(), Path(folder).resolve()
    sentences = sorted({row.source for row in read_corpus(Path(texts)).rows})
    if len(sentences) <= WARMING_SENTENCES:
        sys.exit(f"{texts} needs more than {WARMING_SENTENCES} sentences")
    Random(1).shuffle(sentences)
    then = out / git("rev-parse", "--short", commit).decode().strip()
    systems = {
        f"`predict` at {commit}": (
            exported(commit, then / "code"),
            rows,
            then / "model",
            "predict",
        ),
        "`predict`": (REPOSITORY, rows, out / "now", "predict"),
        "`parse`": (REPOSITORY, rows, out / "now", "parse"),
    }
    with ExitStack() as stack:
        processes = [stack.enter_context(answering(*system)) for system in systems.values()]
        seconds = [[seconds_for(text, process) for process in processes] for text in sentences]
    medians, slow = 1000 * np.percentile(seconds[WARMING_SENTENCES:], [50, 95], axis=0)
    cells = [
        [name, f"{median:.1f} ms", f"{tail:.1f} ms", f"{median / medians[0]:.2f}"]
        for name, median, tail in zip(systems, medians, slow, strict=True)
    ]
    print(markdown([["Call", "Median", "95th percentile", "Share of the first median"], *cells]))


if __name__ == "__main__":
    main(*sys.argv[1:])
