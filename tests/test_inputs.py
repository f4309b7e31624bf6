"""What the commands that answer line by line read, from files and from pipes."""

import multiprocessing
import os
import select
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from commands import inline, write
from toy import UNSEEN
from toy_pairs import toy_answers
from workbooks import workbook

import fairseq_para
from fairseq_para.cli.main import main
from fairseq_para.datasets.inputs import read_inputs
from fairseq_para.entailment.pairs import read_pairs
from fairseq_para.errors import InputError
from fairseq_para.files import streaming
from fairseq_para.files.streaming import chunks
from fairseq_para.paraphrasing.requests import read_requests


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """With a model that repeats its input."""
    model = SimpleNamespace(predict=lambda lines, **_: lines)
    monkeypatch.setattr(fairseq_para, "load", lambda *_, **__: model)

    def command(name, contents, *flags):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return inline("predict", tmp_path, tmp_path / name, *flags)

    return command


@pytest.mark.parametrize(
    ("name", "contents", "flags"),
    [
        ("lines.txt", " a,  b \n\nc␊d\n", []),
        ("one-column.csv", 'source\n"a,  b"\n""\n"c\nd"\n', []),
        ("rows.csv", 'id,Source\n1,"a,  b"\n,\n3,"c\nd"\n\n', []),
        ("rows.txt", 'q\tsql\na,  b\tx\n\ty\n"c\nd"\tz\n', ["--field", "source=q"]),
        ("rows.txt", 'source,target\n"a,  b",x\n,y\n"c\nd",z\n', []),
        ("rows.tsv", 'a,  b\tx\n\n"c\nd"\tz\n', []),
        ("rows", '{"source": "a,  b"}\n{"source": null}\n{"source": "c\\nd"}\n', []),
        pytest.param("r.xlsx", workbook([["source"], ["a,  b"], [], ["c\nd"]]), [], id="xlsx"),
    ],
)
def test_predict_answers_each_line_or_row(predict, name, contents, flags):
    assert predict(name, contents, *flags).ok().out == "a,  b\n\nc␊d\n"


@pytest.mark.parametrize("line", ["source", "show id, source, cost", '{"title": "Dune"}'])
def test_a_plain_line_may_look_like_a_table(predict, line):
    assert predict("lines.txt", line).ok().out == f"{line}\n"


def test_a_table_without_a_source_is_refused(predict):
    assert "--field source=COLUMN" in predict("rows.csv", "Frage,Antwort\na,x\n").refusal()
    assert "line 1: no 'source'" in predict("rows.jsonl", '{"q": "a"}').refusal()


@pytest.fixture
def pipe():
    ends = os.pipe()
    with open(ends[0], "rb"), open(ends[1], "wb", buffering=0) as writer:
        yield Path(f"/dev/fd/{ends[0]}"), writer


@pytest.mark.parametrize(
    "read", [read_inputs, read_pairs, partial(read_requests, relation="forward")]
)
def test_a_line_of_an_open_pipe_is_passed_on_at_once(pipe, read):
    path, writer = pipe
    found = chunks(path, read(path), total=None, size=100)
    for _ in range(2):
        writer.write(b"a\tb\n")
        assert len(next(found)) == 1
    writer.write(b"\xff\n")
    with pytest.raises(InputError, match="line 3: not UTF-8"):
        next(found)


def test_each_command_answers_while_its_pipe_is_open(trained, paraphraser, agreeable):
    same, *_ = toy_answers("The small goat of Žyxwü is near a lake.")
    models = ["--oracle", agreeable, "--similarity-model", agreeable]
    for command, line, answer in [
        (["predict", trained], *UNSEEN[0]),
        (["label", "--oracle", agreeable], "a b\tb c", "a b\tb c\tequivalent"),
        (
            ["paraphrase", paraphraser, *models, "--min-change", 0],
            f"{same.source}\tequivalent",
            same.target,
        ),
    ]:
        assert answers_to(line, command) == [f"{answer}\n"] * 2


def answers_to(line, command):
    """Types the line twice, each time waiting for its answer."""
    (its_input, typed), (printed, its_output) = os.pipe(), os.pipe()

    def child():
        os.dup2(its_input, 0)
        sys.stdin, sys.stdout = os.fdopen(0), os.fdopen(its_output, "w")
        main([*map(str, command)])

    (process := multiprocessing.get_context("fork").Process(target=child)).start()
    answers = []
    for _ in range(2):
        os.write(typed, f"{line}\n".encode())
        if select.select([printed], [], [], 60)[0]:
            answers.append(os.read(printed, 1000).decode())
    process.kill()
    process.join()
    for end in (its_input, typed, printed, its_output):
        os.close(end)
    return answers


def test_a_file_and_a_fast_pipe_give_whole_chunks(pipe, tmp_path, monkeypatch):
    for patience in ("_FIRST_PATIENCE_SECONDS", "_PATIENCE_SECONDS"):
        monkeypatch.setattr(streaming, patience, 60)  # So that a busy machine is fast.
    with pipe[1] as writer:
        writer.write(b"a\n" * 5)
    for path in (pipe[0], write(tmp_path / "lines", "aaaaa")):
        assert [*map(len, chunks(path, read_inputs(path), total=None, size=2))] == [2, 2, 1]
