"""What the first release of format 3 stored still gives the outputs that it gave then.

`stored/release-3` holds that release's folders, less their logs, text, report and last checkpoint,
and in `outputs.json` what it printed for them. The rows are model-written. Never write it again.
"""

import json
import shutil

import pytest
from commands import PARAPHRASING, PLUGIN, ROOT, para, run_fairseq

import fairseq_para

RELEASE = ROOT / "tests/stored/release-3"
THEN = json.loads((RELEASE / "outputs.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", THEN["predict"])
def test_a_checkpoint_alone_predicts_as_it_did(name, tmp_path):
    model = fairseq_para.load(shutil.copy(RELEASE / name / "checkpoint_best.pt", tmp_path))
    for domain, outputs in THEN["predict"][name].items():
        assert model.predict(THEN["inputs"], domain=domain) == outputs


@pytest.mark.parametrize("name", THEN["generate"])
def test_fairseq_generate_prints_what_it_did(name):
    flags = ["--path", RELEASE / name / "checkpoint_best.pt", "--gen-subset", "valid"]
    plugin = PARAPHRASING if name == "paraphraser" else PLUGIN
    result = run_fairseq("generate", RELEASE / name / "data-bin", *flags, plugin=plugin).ok()
    assert [*map(result.best, "STH")] == THEN["generate"][name]["texts"]
    assert result.scores() == pytest.approx(THEN["generate"][name]["scores"], abs=1e-3)


def test_the_same_command_recognises_its_finished_folder(tmp_path):
    folder = shutil.copytree(RELEASE / "plain", tmp_path / "plain")
    flags = json.loads((folder / "model.json").read_text())["run"]["flags"]
    result = para("fit", "--train", RELEASE / "rows.tsv", "--out", folder, "--", *flags).ok()
    assert "training is already finished" in result.err
