"""Each long command is refused a write and killed at random, and must end as an unbroken run does.

FAIRSEQ_PARA_KILLS sets the kills for each command, 1 by default.
"""

import json
import multiprocessing
import os
import random
import resource
import time
from itertools import cycle

import pytest
import torch
from commands import TINY, inline, write
from toy import UNSEEN, toy_rows
from toy_pairs import toy_pairs, write_pairs

KILLS = int(os.environ.get("FAIRSEQ_PARA_KILLS", "1"))


def weights(folder):
    state = torch.load(folder / "checkpoint_best.pt")["model"]
    return {name: weight.tolist() for name, weight in state.items()}


def rows(folder):
    train = write(folder / "train.tsv", map("\t".join, toy_rows(30, seed=1)))
    return ["--train", train, "--test", write(folder / "test.tsv", map("\t".join, UNSEEN))]


def fit(folder, fixture):
    command = ["fit", *rows(folder), "--out", "out", "--", *TINY, "--max-update", 150]
    return command, 100_000, lambda out: (weights(out), (out / "metrics.json").read_text())


def sweep(folder, fixture):
    command = ["sweep", *rows(folder), "--aux", "none", "--lr", "0.002,0.01", "--out", "out"]
    command += ["--", *TINY, "--max-update", 30]

    def result(out):
        return weights(out / "best"), json.loads((out / "sweep.json").read_text())

    return command, 100_000, result


def erap(folder, fixture):
    write_pairs(pairs := folder / "pairs.tsv", toy_pairs(15, seed=0))
    command = ["fit-paraphraser", "--train", pairs, "--out", "out", "--reward-updates", 12]
    command += ["--oracle", fixture("agreeable"), "--similarity-model", fixture("agreeable")]
    command += ["--", *TINY, "--max-update", 60, "--validate-interval", 10]
    return command, 100_000, weights


def label(folder, fixture):
    pairs = (f"{x.source}\t{n} {x.target}" for n, x in enumerate(toy_pairs(2000, seed=0)))
    command = ["label", write(folder / "pairs.tsv", pairs), "--oracle", fixture("nli")]
    return [*command, "--out", "out"], 100_000, lambda out: out.read_bytes()


def augment(folder, fixture):
    nli = (f"{x.source}\t{x.target}\tentailment" for x in toy_pairs(130, seed=0))
    command = ["augment", fixture("paraphraser"), write(folder / "nli.tsv", nli), "--samples", 4]
    command += ["--min-change", 0]  # The toy model changes one word.
    command += ["--oracle", fixture("agreeable")]
    return [*command, "--out", "out"], 40_000, lambda out: out.read_bytes()


def oracle(folder, fixture):
    labels = cycle(["entailment", "neutral"])
    nli = (f"{x.source}\t{x.target}\t{next(labels)}" for x in toy_pairs(100, seed=0))
    command = ["fit-oracle", "--train", write(folder / "nli.tsv", nli), "--base", fixture("nli")]
    command += ["--epochs", 15, "--lr", 0.01, "--out", "out"]
    return command, 20_000, lambda out: (out / "model.safetensors").read_bytes()


def forked(command, folder, room=resource.RLIM_INFINITY, seconds=None):
    """No file may grow past `room` bytes. None if the command was killed after `seconds`.

    A fork has its libraries already, so a kill lands in the work and not among the imports.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def child():
        os.chdir(folder)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        sender.send(inline(*command))

    (process := context.Process(target=child)).start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else None
    finally:
        process.kill()
        process.join()
        receiver.close()


def was_killed(command, folder, seconds):
    result = forked(command, folder, seconds=seconds)
    return not (result and result.ok())


@pytest.mark.parametrize("job", [fit, erap, label, augment, oracle, sweep])
def test_faults_change_nothing(job, request, tmp_path):
    command, room, result = job(tmp_path, request.getfixturevalue)

    def new_folder(name):
        (folder := tmp_path / name).mkdir()
        return folder

    start = time.monotonic()
    forked(command, new_folder("unbroken")).ok()
    seconds, unbroken = time.monotonic() - start, result(tmp_path / "unbroken/out")
    folder, chance, kills = new_folder("broken"), random.Random(job.__name__), 0
    assert "out" in forked(command, folder, room).refusal()
    for attempt in range(10 * KILLS + 10):
        # A run that outlives its kill has finished, and the next kills go to a new one.
        if kills < KILLS and was_killed(command, folder, chance.uniform(0.1, 0.8) * seconds):
            kills += 1
            continue
        forked(command, folder).ok()
        assert result(folder / "out") == unbroken
        if kills == KILLS:
            return
        folder = new_folder(f"broken-{attempt}")
    pytest.fail("every run finished before its kill")
