"""The one mechanism by which long commands go on after a stop."""

import shutil

import pytest
from commands import ROOT

from fairseq_para.errors import InputError
from fairseq_para.files.resuming import GrowingFile, Record
from fairseq_para.files.versions import digest

STORED = ROOT / "tests/stored/release-2"
RUN = {"data": digest("a"), "seed": 1, "flags": ("--lr", "1 2")}


def claim(folder, made_from=RUN, **first):
    weights = folder / "weights"
    return Record(folder / "model.json").claim(
        "fit", folder, made_from, writes=[weights], has_work=weights.exists, **first
    )


def is_new(folder, made_from=RUN, **first):
    with claim(folder, made_from, **first) as answer:
        return answer


def test_a_run_keeps_what_it_began_with(tmp_path):
    assert [is_new(tmp_path, settings=x) for x in "ab"] == [True, False]
    assert Record(tmp_path / "model.json").read()["settings"] == "a"
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_another_run_replaces_only_one_with_no_work(tmp_path):
    assert is_new(tmp_path, {"seed": 7}) and is_new(tmp_path)
    (tmp_path / "weights").touch()
    with pytest.raises(InputError) as refusal:
        is_new(tmp_path, {"data": digest("b"), "seed": 1, "flags": [], "aux": "gen"})
    assert "its data and flags (it had --lr '1 2') and aux (it had none);" in str(refusal.value)
    assert not is_new(tmp_path)


def test_a_file_of_the_user_is_never_overwritten(tmp_path):
    (tmp_path / "weights").touch()
    with pytest.raises(InputError, match="weights is in the way and fit did not write it"):
        is_new(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["weights"]


def test_only_one_run_holds_an_output(tmp_path):
    with claim(tmp_path):
        for _ in range(2):  # A refusal must leave the lock in place.
            with pytest.raises(InputError, match="another fit is running"):
                is_new(tmp_path)
    assert not is_new(tmp_path)


def test_a_step_that_is_stopped_is_undone(tmp_path):
    record = Record(tmp_path / "record")
    with record.step("binarized", "a"):
        pass
    assert [record.is_done("binarized", x) for x in "ab"] == [True, False]
    with pytest.raises(KeyboardInterrupt), record.step("binarized", "b"):
        raise KeyboardInterrupt
    assert [record.is_done("binarized", x) for x in "ab"] == [False, False]


@pytest.mark.parametrize("name", ["plain", "paraphraser", "unfinished"])
def test_a_released_model_folder_is_claimed_as_it_is(tmp_path, name):
    shutil.copy(STORED / name / "model.json", tmp_path)
    (tmp_path / "weights").touch()
    before = (record := Record(tmp_path / "model.json")).read()
    assert not is_new(tmp_path, before["run"], settings=[])
    assert record.is_done("trained") == (name != "unfinished")
    record.update(more=1)
    assert record.read() == before | {"more": 1}


def test_a_record_of_a_later_version_is_refused(tmp_path):
    (record := Record(tmp_path / "record")).update(format_version=99)
    with pytest.raises(InputError, match="upgrade"):
        record.read()


@pytest.mark.parametrize(
    ("left", "rows", "whole"),
    [(b"ab", 2, b"abc"), (b"ab and half a chunk", 2, b"abc"), (b"a", None, b"c")],
)
def test_a_growing_file_goes_on_from_its_last_whole_chunk(tmp_path, left, rows, whole):
    output = GrowingFile(out := tmp_path / "out", Record.beside(out))
    with output.claim("label", RUN):
        output.append(b"a", rows=1)
        output.append(b"b", rows=2)
    output.partial.write_bytes(left)
    with output.claim("label", RUN) as written:
        assert (written.get("rows"), out.exists()) == (rows, False)
        output.append(b"c", rows=3)
        output.finish()
    with output.claim("label", RUN) as written:
        assert (written["rows"], out.read_bytes(), output.partial.exists()) == (3, whole, False)
    out.unlink()
    with output.claim("label", RUN) as written:
        assert not written
