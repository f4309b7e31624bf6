"""The work of `label --out` and `augment` that the release of format 2 left still goes on.

`stored/release-2-outputs` holds what that release wrote, in chunks of 4 pairs and of 2 rows, with
its hidden records. Each `half-` run was stopped inside its second chunk. Never write it again.
"""

import json
import shutil
from pathlib import Path

import pytest
from commands import ROOT, inline

from fairseq_para.augmenting import augment
from fairseq_para.entailment import label

STORED = ROOT / "tests/stored/release-2-outputs"
PRINTED = json.loads((STORED / "printed.json").read_text())
AUGMENT = ["augment", ROOT / "tests/stored/release-2/paraphraser"]
COMMANDS = {
    "labelled.tsv": ["label", "pairs.tsv", "--oracle", "oracle"],
    "augmented.tsv": [*AUGMENT, "nli.tsv", "--fast", "--side", "premise"],
    "augmented.jsonl": [*AUGMENT, "rows.jsonl", "--oracle", "oracle"],
}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch, agreeable):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    Path("oracle").symlink_to(agreeable)
    monkeypatch.setattr(label, "PAIRS_AT_ONCE", 4)
    monkeypatch.setattr(augment, "ROWS_AT_ONCE", 2)


@pytest.mark.parametrize(
    ("name", "out", "said"),
    [
        ("labelled.tsv", "labelled.tsv", "already labelled"),
        ("labelled.tsv", "half-labelled.tsv", "resuming after 4 lines"),
        ("augmented.tsv", "augmented.tsv", "is finished"),
        ("augmented.jsonl", "augmented.jsonl", "is finished"),
        ("augmented.tsv", "half-augmented.tsv", "resuming after 2 rows"),
    ],
)
def test_the_same_command_ends_as_it_would_have(name, out, said):
    command = [*COMMANDS[name], "--out", out]
    other = ["--int8"] if command[0] == "label" else ["--seed", 2]
    assert "holds a run that differs in its" in inline(*command, *other).refusal()
    first, again = inline(*command).ok(), inline(*command).ok()
    assert said in first.err
    assert all((done.err + done.out).endswith(PRINTED[name]) for done in (first, again))
    assert Path(out).read_bytes() == (STORED / name).read_bytes()
    assert [path.name for path in Path().glob(f".{out}.*")] == [f".{out}.run"]
