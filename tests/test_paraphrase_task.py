"""The task `entailment_paraphrase`, through the stock commands."""

import shutil
from functools import partial

import pytest
from commands import OPTIMISE, PARAPHRASING, TRAIN, run_fairseq, write
from toy_pairs import toy_answers, toy_pairs

import fairseq_para

command = partial(run_fairseq, plugin=PARAPHRASING)
TEST = toy_pairs(3, seed=2)
TYPED = toy_answers("The small goat of Žyxwü-9 is near a lake.")


def test_each_row_gets_its_own_relation_and_users_see_their_own_text(pair_bin, paraphraser):
    printed = command("generate", pair_bin, "--path", paraphraser).ok()
    assert printed.best("S") == [pair.source for pair in TEST]
    assert printed.best("D") == printed.best("T") == [pair.target for pair in TEST]
    assert "BLEU4 = 100.00" in printed.out


def test_one_relation_for_all_rows(pair_bin, paraphraser):
    printed = command("generate", pair_bin, "--path", paraphraser, "--relation", "forward").ok()
    assert printed.best("D") == [pair.source.replace("small ", "") for pair in TEST]


def test_interactive_takes_a_relation_from_the_line_or_the_flag(pair_bin, paraphraser, tmp_path):
    def typed(lines, *flags):
        path = write(tmp_path / "typed", lines)
        flags += ("--input", path, "--buffer-size", 4, "--batch-size", 4)
        return command("interactive", pair_bin, "--path", paraphraser, *flags)

    own = typed([f"{pair.source}\t{pair.relation}" for pair in TYPED] + [""]).ok()
    assert own.best("D")[:3] == [pair.target for pair in TYPED]
    assert typed([TYPED[1].line()], "--relation", "reverse").ok().best("D") == [TYPED[2].target]
    assert "--relation" in typed([TYPED[0].source]).refusal()
    assert "'more'" in typed(["a\tmore"]).refusal()


def test_an_unaware_model_needs_and_heeds_no_relation(pair_bin, tmp_path):
    bare = shutil.copytree(pair_bin, tmp_path / "bin", ignore=shutil.ignore_patterns("*.relation"))
    training = [bare, *TRAIN, "--max-epoch", 3, "--save-dir", tmp_path]
    assert "train.relation" in command("train", *training).refusal().replace("valid.", "train.")
    command("train", *training, "--relation-unaware").ok()
    decode = partial(command, "generate", bare, "--path", tmp_path / "checkpoint_best.pt")
    assert decode().ok().scores() == decode("--relation", "reverse").ok().scores()


def test_validation_reports_ibleu_and_fine_tuning_goes_on_from_a_model(
    pair_bin, paraphraser, tmp_path
):
    flags = ["--finetune-from-model", paraphraser, "--max-update", 1, "--lr", 0]
    log = command("train", pair_bin, *TRAIN, *flags, "--save-dir", tmp_path).ok()
    assert (log.curve("valid_bleu"), log.curve("valid_unchanged")) == ([100], [0])
    assert 60 < log.curve("valid_ibleu")[0] < 70


def test_a_transformer_learns_the_relations_and_takes_rewards(pair_bin, agreeable, tmp_path):
    sizes = {"layers": 1, "embed-dim": 32, "ffn-embed-dim": 32, "attention-heads": 2}
    model = [f"--{x}-{key}={size}" for key, size in sizes.items() for x in ("encoder", "decoder")]
    model += ["--arch", "transformer", "--share-all-embeddings", "--dropout", 0, *OPTIMISE]
    length = ["--max-epoch", 30, "--validate-interval", 30, "--save-interval", 30, "--lr", 0.004]
    command("train", pair_bin, *model, *length, "--save-dir", tmp_path).ok()
    rewards = ["--criterion", "erap", "--erap-oracle", agreeable, "--erap-similarity-weight", 0]
    rewards += ["--finetune-from-model", tmp_path / "checkpoint_best.pt", "--lr", 1e-5]
    command(
        "train", pair_bin, *model, *rewards, "--max-update", 2, "--save-dir", tmp_path / "rl"
    ).ok()
    tuned = fairseq_para.load(tmp_path / "rl/checkpoint_best.pt")
    outputs = tuned.paraphrase([x.source for x in TYPED], [x.relation for x in TYPED], fast=True)
    assert [("by" in x, "small" in x, "today" in x) for x in outputs] == [
        (True, True, False),
        (False, False, False),
        (False, True, True),
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--relation", "neutral"], "--relation"), (["--print-alignment"], "--print-alignment")],
)
def test_refused_flags(pair_bin, paraphraser, flags, cause):
    assert cause in command("generate", pair_bin, "--path", paraphraser, *flags).refusal()


def test_a_checkpoint_of_the_other_task_is_refused(pair_bin, paraphraser):
    assert (
        "entailment_paraphrase"
        in run_fairseq("generate", pair_bin, "--path", paraphraser).refusal()
    )
