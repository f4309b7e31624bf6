"""The work of `label --out` and `augment` that the release of format 2 left is never overwritten.

`stored/release-2-outputs` holds what that release wrote, with its hidden records. Each run was
stopped inside its second chunk. Never write it again.
"""

import shutil
from pathlib import Path

import pytest
from commands import ROOT, contents_of, inline

PARAPHRASER = ROOT / "tests/stored/release-2/paraphraser"
COMMANDS = {
    "half-labelled.tsv": ["label", "pairs.tsv", "--oracle", "oracle"],
    "half-augmented.tsv": ["augment", PARAPHRASER, "nli.tsv", "--fast", "--side", "premise"],
}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch, agreeable):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/stored/release-2-outputs", tmp_path / "copy"))
    Path("oracle").symlink_to(agreeable)


@pytest.mark.parametrize("out", COMMANDS)
def test_a_stopped_run_is_refused_until_its_output_is_removed(out):
    command, before = [*COMMANDS[out], "--out"], contents_of(Path())
    assert f"{out}.partial is in the way" in inline(*command, out).refusal()
    assert contents_of(Path()) == before
    Path(f"{out}.partial").unlink()
    for name in (out, "new.tsv"):
        inline(*command, name).ok()
    assert Path(out).read_bytes() == Path("new.tsv").read_bytes()
