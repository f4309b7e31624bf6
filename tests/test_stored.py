"""What users stored with earlier releases still opens.

`stored/format-1` is a folder that fit wrote for `stored/train.tsv`, less its logs, text, report and
last checkpoint. Never write it again: add a folder for each new format.
"""

import shutil

import pytest
from commands import ROOT, para, stock

import fairseq_para
from fairseq_para.corpora.text import read_json

STORED = ROOT / "tests/stored"


@pytest.fixture(params=["format-1"])
def folder(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "model")


def test_the_model_predicts(folder):
    assert fairseq_para.load(folder).predict(["call Zed"]) == ["( call ( person Zed ) )"]


def test_the_data_bin_decodes(folder):
    flags = ["--path", folder / "checkpoint_best.pt", "--gen-subset", "train"]
    result = stock("generate", folder / "data-bin", *flags).ok()
    assert len(result.best()) == 36
    assert result.best() == result.best("T")


def test_the_same_fit_recognises_its_folder(folder):
    flags = read_json(folder / "model.json")["run"]["flags"]
    result = para("fit", "--train", STORED / "train.tsv", "--out", folder, "--", *flags).ok()
    assert "training is already finished" in result.err
