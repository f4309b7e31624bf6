"""What 5bc9ca8, the release of format 2, stored still gives the outputs that it gave then.

`stored/release-2` holds that release's folders, less their logs, text, report and last checkpoint,
and in `outputs.json` what it printed for them. The rows are model-written. Never write it again.
"""

import json
import shutil

import pytest
from commands import JOINT, PARAPHRASING, PLUGIN, ROOT, TRAIN, para, run_fairseq

import fairseq_para

RELEASE = ROOT / "tests/stored/release-2"
THEN = json.loads((RELEASE / "outputs.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["plain", "subwords", "unfinished"])
def test_a_model_predicts_as_it_did(name):
    model = fairseq_para.load(RELEASE / name)
    for domain, outputs in THEN[name]["predict"].items():
        assert model.predict(THEN["inputs"], domain=domain) == outputs


def test_a_paraphraser_writes_as_it_did():
    model = fairseq_para.load(RELEASE / "paraphraser")
    for relation, outputs in THEN["paraphraser"]["paraphrase"].items():
        assert model.paraphrase(THEN["sentences"], relation, fast=True) == outputs


@pytest.mark.parametrize("name", ["plain", "unfinished", "subwords", "paraphraser"])
def test_fairseq_generate_prints_what_it_did(name):
    flags = ["--path", RELEASE / name / "checkpoint_best.pt", "--gen-subset", "valid"]
    plugin = PARAPHRASING if name == "paraphraser" else PLUGIN
    result = run_fairseq("generate", RELEASE / name / "data-bin", *flags, plugin=plugin).ok()
    then = THEN[name]["generate"]
    assert [*map(result.best, "STH")] == [then["sources"], then["references"], then["outputs"]]
    assert result.scores() == pytest.approx(then["scores"], abs=1e-3)


def test_a_data_bin_with_groups_and_paraphrases_trains_as_it_did():
    flags = [*TRAIN, *JOINT, "--max-epoch", 2, "--no-save"]
    losses = run_fairseq("train", RELEASE / "plain/data-bin", *flags).ok().curve("train_loss")
    assert losses == pytest.approx(THEN["data-bin"]["train_loss"], abs=1e-2)


def test_fit_refuses_to_go_on_with_its_run_and_changes_nothing(tmp_path):
    folder = shutil.copytree(RELEASE / "unfinished", tmp_path / "run")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    flags = json.loads((folder / "model.json").read_text())["run"]["flags"]
    command = ["fit", "--train", RELEASE / "punctuated.tsv", "--aux", "none", "--out", folder]
    assert "differs in its data" in para(*command, "--", *flags).refusal()
    assert {path: path.read_bytes() for path in before} == before
