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
RERUNS = {
    "plain": ["fit", "--train", RELEASE / "punctuated.tsv"],
    "unfinished": ["fit", "--train", RELEASE / "punctuated.tsv", "--aux", "none"],
    "subwords": [
        *("fit", "--train", RELEASE / "domains.tsv", "--domains"),
        *("--subwords", "sentencepiece", "--subword-count", 60),
    ],
    "paraphraser": ["fit-paraphraser", "--train", RELEASE / "pairs.tsv", "--reward-updates", 0],
}


def rerun(name, folder):
    shutil.copytree(RELEASE / name, folder)
    (folder / "logs").mkdir()
    (folder / "logs/train.log").touch()
    flags = json.loads((folder / "model.json").read_text())["run"]["flags"]
    return para(*RERUNS[name], "--out", folder, "--", *flags).ok()


@pytest.mark.parametrize("name", ["plain", "subwords", "unfinished"])
def test_a_model_predicts_as_it_did(name):
    model = fairseq_para.load(RELEASE / name)
    for domain, outputs in THEN[name]["predict"].items():
        assert model.predict(THEN["inputs"], domain=domain) == outputs


def test_a_paraphraser_writes_as_it_did():
    model = fairseq_para.load(RELEASE / "paraphraser")
    for relation, outputs in THEN["paraphraser"]["paraphrase"].items():
        assert model.paraphrase(THEN["sentences"], relation, fast=True) == outputs


@pytest.mark.parametrize("name", RERUNS)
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


@pytest.mark.parametrize("name", ["plain", "subwords", "paraphraser"])
def test_the_same_command_recognises_its_finished_folder(name, tmp_path):
    assert "training is already finished" in rerun(name, tmp_path / name).err
    stored, kept = (folder / name / "checkpoint_best.pt" for folder in (RELEASE, tmp_path))
    assert kept.read_bytes() == stored.read_bytes()


def test_an_unfinished_run_ends_as_it_would_have(tmp_path):
    result = rerun("unfinished", tmp_path / "run")
    assert "resuming" in result.err
    assert "update 200 of 200" in result.err
    outputs = fairseq_para.load(tmp_path / "run").predict(THEN["inputs"])
    assert outputs == THEN["unfinished"]["finished"]
