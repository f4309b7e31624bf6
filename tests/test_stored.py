"""What users stored with earlier releases still opens.

`stored/format-N` is a folder that fit wrote for `stored/train.tsv`, less its logs, text, report and
last checkpoint. The others are those of fit-paraphraser, for the toy answers to one sentence. Never
write one again: add a folder for each new format.
"""

import shutil

import pytest
from commands import OPTIMISE, PARAPHRASING, ROOT, run_fairseq
from toy_pairs import toy_answers

import fairseq_para

STORED = ROOT / "tests/stored"


@pytest.fixture(params=["format-1", "format-2"])
def folder(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "model")


def test_the_model_predicts(folder):
    assert fairseq_para.load(folder).predict(["call Zed"]) == ["( call ( person Zed ) )"]


def test_the_data_bin_decodes(folder):
    flags = ["--path", folder / "checkpoint_best.pt", "--gen-subset", "train"]
    result = run_fairseq("generate", folder / "data-bin", *flags).ok()
    assert len(result.best()) == 36
    assert result.best() == result.best("T")


def test_training_goes_on_from_it_with_todays_flags(folder):
    flags = ["--arch", "para_lstm", "--criterion", "paraphrase_multitask", *OPTIMISE, "--lr", 0]
    flags += ["--spelling-buckets", 8192, "--target-names", "spans", "--max-update", 1]
    flags += ["--copy-attention", "span", "--word-shapes"]
    flags += ["--finetune-from-model", folder / "checkpoint_best.pt", "--save-dir", folder / "on"]
    assert run_fairseq("train", folder / "data-bin", *flags).ok().curve("valid_exact_match") == [
        100
    ]


@pytest.mark.parametrize("name", ["paraphraser-format-1", "generator-format-2"])
def test_a_paraphraser_writes_what_it_learned(name):
    pairs = toy_answers("The small goat of the barn is near a lake.")
    sources, targets, relations = map(list, zip(*pairs, strict=True))
    assert fairseq_para.load(STORED / name).paraphrase(sources, relations, fast=True) == targets
    flags = ["--path", STORED / name / "checkpoint_best.pt", "--gen-subset", "train"]
    result = run_fairseq("generate", STORED / name / "data-bin", *flags, plugin=PARAPHRASING).ok()
    assert result.best() == result.best("T")
