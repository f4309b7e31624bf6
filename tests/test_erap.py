"""The criterion `erap`, through fairseq-train."""

import math
import os

import pytest
import torch
from commands import OPTIMISE, PARAPHRASING, TRAIN, run_fairseq, train_on_two_workers

from fairseq_para.rewards.adversary import Adversary
from fairseq_para.rewards.reward import Scorers, Scores
from fairseq_para.rewards.weights import RewardWeights


@pytest.fixture
def tuning(pair_bin, paraphraser, discerning, agreeable):
    return [
        *(pair_bin, "--arch", "para_lstm", *OPTIMISE, "--batch-size", 4, "--lr", 0.003),
        *("--criterion", "erap", "--erap-oracle", discerning),
        *("--erap-similarity-model", agreeable),
        *("--finetune-from-model", paraphraser, "--log-interval", 1),
    ]


def train(*flags):
    return run_fairseq("train", *flags, plugin=PARAPHRASING)


def state(folder):
    return torch.load(folder / "checkpoint_last.pt")


def equal(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[x], second[x]) for x in first)


def test_rewarding_one_word_makes_it_more_frequent(tuning, pair_bin, tmp_path, monkeypatch):
    def share(folder):
        path = folder / "checkpoint_last.pt"
        flags = ["--path", path, "--sampling", "--beam", 10, "--nbest", 10]
        printed = run_fairseq("generate", pair_bin, *flags, plugin=PARAPHRASING).ok()
        texts = [fields[-1] for beam in printed.lines("D") for fields in beam]
        return sum("today" in text for text in texts) / len(texts)

    def scores(self, pairs):
        return [Scores(consistency=float("today" in pair.target)) for pair in pairs]

    # An unaware model writes the word a third of the time, so its samples differ in reward.
    start, unaware = tmp_path / "start", "--relation-unaware"
    train(pair_bin, *TRAIN, unaware, "--max-epoch", 4, "--save-dir", start).ok()
    monkeypatch.setattr(Scorers, "__call__", scores)
    flags = ["--finetune-from-model", start / "checkpoint_last.pt", "--max-update", 30]
    train(*tuning, *flags, "--save-dir", tmp_path).ok()
    assert share(start) < 0.6
    assert share(tmp_path) > 0.9


def test_it_logs_every_figure_and_resumes_exactly(tuning, paraphraser, tmp_path):
    tuning += ["--best-checkpoint-metric", "reward", "--maximize-best-checkpoint-metric"]
    log = train(*tuning, "--max-update", 6, "--save-dir", tmp_path / "unbroken").ok()
    for name in ("reward", *RewardWeights._fields, "entropy"):
        assert any(value > 0 for value in log.curve(name)), name
    assert all(map(log.curve, ["adversary_accuracy", "length", "valid_reward"]))
    assert min(log.curve("consistency")) > 0.6  # The model writes all three relations well.
    assert log.curve("divergence")[0] == pytest.approx(0, abs=1e-3)
    for updates in (3, 6):
        train(*tuning, "--max-update", updates, "--save-dir", tmp_path / "resumed").ok()
    unbroken, resumed = state(tmp_path / "unbroken"), state(tmp_path / "resumed")
    kept = resumed["task_state"]["tuning"]
    assert equal(kept["anchor"], torch.load(paraphraser)["model"])
    assert not equal(kept["anchor"], resumed["model"])
    assert kept["adversary"]["weights"].any()
    assert equal(kept["adversary"], unbroken["task_state"]["tuning"]["adversary"])
    torch.testing.assert_close(resumed["model"], unbroken["model"])
    path = ["--path", tmp_path / "resumed/checkpoint_last.pt", "--batch-size", 9, "--cpu"]
    again = run_fairseq(
        "validate", tuning[0], *path, "--log-format", "json", plugin=PARAPHRASING
    ).ok()
    assert f'reward": "{log.curve("valid_reward")[-1]:g}"' in again.out


def test_half_precision_and_int8_scorers(tuning, tmp_path):
    half = ["--memory-efficient-fp16", "--fp16-init-scale", 4, "--erap-int8"]
    log = train(*tuning, *half, "--max-update", 3, "--save-dir", tmp_path).ok()
    assert [math.isfinite(x) for x in log.curve("gnorm")] == [True] * 3
    assert max(log.curve("reward")) > 0


def test_two_workers_keep_the_same_adversary(tuning, tmp_path, monkeypatch):
    def learn_and_save(self, pairs, learn=Adversary.learn):
        learn(self, pairs)
        torch.save(self.state_dict(), tmp_path / f"adversary-{os.environ['RANK']}")

    monkeypatch.setattr(Adversary, "learn", learn_and_save)
    flags = ["--max-update", 3, "--save-dir", tmp_path]
    train_on_two_workers(*tuning, *flags, plugin=PARAPHRASING).ok()
    first, second = (torch.load(tmp_path / f"adversary-{rank}") for rank in range(2))
    assert first["weights"].any()
    assert equal(first, second)


def test_a_scorer_without_weight_is_never_loaded(tuning, tmp_path):
    absent = ["--erap-similarity-model", tmp_path, "--max-update", 1, "--save-dir", tmp_path]
    assert "--erap-similarity-model" in train(*tuning, *absent).refusal()
    assert not train(*tuning, *absent, "--erap-similarity-weight", 0).ok().curve("similarity")


@pytest.mark.parametrize("flag", ["--erap-samples=1", "--erap-diversity-weight=-1"])
def test_bad_settings_are_refused(tuning, tmp_path, flag):
    assert "--erap-" in train(*tuning, flag, "--save-dir", tmp_path).refusal()


def test_it_needs_its_task_and_a_trained_model(pair_bin, tmp_path):
    flags = [pair_bin, *TRAIN, "--criterion", "erap", "--save-dir", tmp_path]
    assert "--finetune-from-model" in train(*flags).refusal()
    assert "--task entailment_paraphrase" in run_fairseq("train", *flags).refusal()
