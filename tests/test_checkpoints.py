"""Checkpoints that must not be used, in every command that reads one."""

import errno
import os
import shutil
from unittest.mock import Mock

import pytest
import torch
from commands import JOINT, TRAIN, binarize, inline, run_fairseq, write

from fairseq_para.patches.checkpoints import read_checkpoint


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def refusals(data_bin, checkpoint):
    typed = write(checkpoint.with_name("typed"), ["call Ana"])
    yield run_fairseq("generate", data_bin, "--path", checkpoint).refusal()
    yield run_fairseq("interactive", data_bin, "--path", checkpoint, "--input", typed).refusal()
    yield run_fairseq("train", data_bin, *TRAIN, "--save-dir", checkpoint.parent).refusal()
    yield inline("predict", checkpoint, typed).refusal()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_checkpoint_that_is_cut_short_is_refused(data_bin, trained, tmp_path, share):
    whole, cut = trained.read_bytes(), tmp_path / "checkpoint_last.pt"
    cut.write_bytes(whole[: int(share * len(whole))])
    for refusal in refusals(data_bin, cut):
        assert f"{cut} is not a whole fairseq checkpoint" in refusal


@pytest.mark.parametrize("forced", ["0", "1"])
def test_code_in_a_checkpoint_is_never_run(data_bin, trained, tmp_path, monkeypatch, forced):
    path = tmp_path / "checkpoint_last.pt"
    torch.save(torch.load(trained) | {"extra": Payload(tmp_path / "ran")}, path)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", forced)
    for refusal in refusals(data_bin, path):
        assert "holds code, which is never loaded ('posix.mkdir')" in refusal
    assert not (tmp_path / "ran").exists()


def test_a_run_does_not_resume_with_other_dictionaries(trained, tmp_path):
    rows = [("a", "b")]
    other = binarize(tmp_path, train=rows, valid=rows, test=rows)
    shutil.copy(trained, tmp_path / "checkpoint_last.pt")
    resumed = run_fairseq("train", other, *TRAIN, "--max-update", 1, "--save-dir", tmp_path)
    assert "other dictionaries" in resumed.refusal()


def test_a_finished_run_gets_no_further_update(data_bin, tmp_path):
    command = [data_bin, *TRAIN, *JOINT, "--max-update", 3, "--save-dir", tmp_path]
    run_fairseq("train", *command).ok()
    before = (tmp_path / "checkpoint_last.pt").read_bytes()
    assert "has had all 3 updates" in run_fairseq("train", *command).ok().out
    assert (tmp_path / "checkpoint_last.pt").read_bytes() == before


def test_a_failing_disk_is_not_blamed_on_the_checkpoint(trained, monkeypatch):
    monkeypatch.setattr(torch, "load", Mock(side_effect=OSError(errno.ESTALE, "Stale file handle")))
    with pytest.raises(OSError, match="Stale"):
        read_checkpoint(trained)


def test_training_rows_can_choose_the_checkpoint(data_bin, tmp_path):
    flags = ["--max-update", 1, "--valid-subset", "train", "--save-dir", tmp_path]
    run_fairseq("train", data_bin, *TRAIN, *flags).ok()
    assert (tmp_path / "checkpoint_best.pt").exists()
