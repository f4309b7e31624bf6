"""A parser behind a product: confidence, Python's fit, going on from a model, and the guide."""

import copy
import json
import math
import random
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from commands import ROOT, TINY, inline, run, write
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import fairseq_para
from fairseq_para.answering.familiarity import Familiarity, count_bigrams
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.datasets.rows import REQUIRED_FIELDS, Row
from fairseq_para.files.objects import given_rows
from fairseq_para.files.reading import kept_places, trimmed
from fairseq_para.parsing.binarizing import Binarizer
from fairseq_para.parsing.fit_data import FitData, FitFiles
from fairseq_para.parsing.start import Start
from fairseq_para.training.model_folder import ModelFolder

WORDINGS = {
    ("author", "title"): ["who wrote {}", "name the writer of {}", "who is the author of {}"],
    ("books", "author"): ["any books by {}", "list the works of {}", "what did {} write"],
    ("shelf", "book"): ["on which shelf stands {}", "help me locate {}", "find {} for me"],
}
OLD, NEW = [*WORDINGS][:2], [*WORDINGS][2:]
QUICK = [*TINY, "--max-update", 200]
STRAY = "my dishwasher keeps leaking water since tuesday"


def rows_of(meanings, count, seed=1):
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices("bdklmnrst", k=3)).title() + "o"

    names = [" ".join(word() for _ in range(chance.randint(1, 2))) for _ in range(count)]
    return [
        (WORDINGS[intent, slot][n % 3].format(name), json.dumps({"intent": intent, slot: name}))
        for n, name in enumerate(names)
        for intent, slot in [meanings[n // 3 % len(meanings)]]
    ]


@pytest.fixture(scope="module")
def guided(tmp_path_factory):
    """The folder in which the guide's code has run, and the names that it left."""
    folder, book = tmp_path_factory.mktemp("guide"), Workbook()
    for row in [("request", "meaning"), *rows_of(OLD, 150)]:
        book.active.append(row)
    book.save(folder / "requests.xlsx")
    write(folder / "traffic.txt", ["who wrote Dune", "", STRAY])
    guide, names = (ROOT / "docs/shipping.md").read_text(encoding="utf-8"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(fairseq_para, "fit", partial(fairseq_para.fit, flags=QUICK))
        for code in re.findall(r"```python\n(.*?)```", guide, re.S):
            exec(code, names)
    return folder, names


@pytest.fixture(scope="module")
def model(guided):
    return guided[1]["parser"]


def test_the_guides_request_is_answered(guided):
    assert json.loads(guided[1]["answer"]["output"])["title"] == "Dune"


def test_the_guide_finds_the_stray_request_and_learns_its_correction(guided):
    _, names = guided
    assert min(names["answers"], key=lambda answer: answer["confidence"])["input"] == STRAY
    ((source, target),) = names["corrected"]
    assert names["model"].predict([source]) == [target]


def test_an_answer_places_its_values_in_the_line_as_it_was_given(model):
    line = "\ufeff  name the  writer of Moby Dick?"
    (answer,) = model.parse([line])
    assert answer["values"][0].pop("confidence") >= answer["confidence"]
    assert answer["values"] == [{"slot": "title", "text": "Moby Dick", "start": 23, "end": 32}]
    assert (answer["input"], [answer["output"]]) == (line, model.predict([line]))
    assert 0.5 < answer["confidence"] <= 1


@given(st.text(" \r\n\t\ufeffab", max_size=12))
def test_the_kept_places_spell_the_trimmed_text(text):
    kept = "".join(text[place] for place in kept_places(text))
    assert kept.replace("\r", " ").rstrip() == trimmed(text, "here")


def test_predict_prints_objects_with_alternatives_and_keeps_to_a_threshold(guided, tmp_path):
    lines = write(tmp_path / "in.txt", ["who wrote Dune", "", STRAY])
    predict = partial(inline, "predict", guided[0] / "model", lines, "--min-confidence", 0)
    plain = predict().ok().out.split("\n")[:-1]
    known, empty, stray = map(json.loads, predict("--json", "--nbest", 3).ok().out.splitlines())
    assert [known["output"], empty["output"], stray["output"]] == plain
    assert stray["confidence"] < 0.1 and stray["output"] and empty["confidence"] == 0
    chances = [x["confidence"] for x in (known, *known["alternatives"])]
    assert 1 < len(chances) <= 3 and chances == sorted(chances, reverse=True)
    assert sum(chances) < 1.001
    assert predict("--min-confidence", 0.5).ok().out == f"{plain[0]}\n\n\n"
    assert "--json" in predict("--nbest", 2).refusal()
    assert "beam" in predict("--json", "--beam", 1).refusal()


def test_more_alternatives_or_a_copy_of_the_model_change_no_answer(model):
    lines = [STRAY, "who did Kim write", "name any books"]
    wide = copy.deepcopy(model).parse(lines, nbest=12)
    assert max(len(answer.pop("alternatives")) for answer in wide) > 4
    assert wide == model.parse(lines)


def test_only_the_last_checkpoint_has_the_optimiser_and_only_the_best_is_calibrated(guided):
    best, last = (guided[0] / f"model/checkpoint_{name}.pt" for name in ("best", "last"))
    assert "last_optimizer_state" in torch.load(last).keys() - torch.load(best).keys()
    lines = write(guided[0] / "one.txt", ["who wrote Dune"])
    assert "not calibrated" not in inline("predict", best, lines, "--json").ok().err
    fairseq_para.files.reading.note_once.cache_clear()
    assert "not calibrated" in inline("predict", last, lines, "--json").ok().err


def test_threads_that_share_a_model_get_their_own_answers(model):
    batches = [[source for source, _ in rows_of(OLD, 1 + n % 4, seed=n)] for n in range(24)]
    with ThreadPoolExecutor(6) as pool:
        assert [*pool.map(model.parse, batches)] == [*map(model.parse, batches)]


def test_a_model_gains_an_intent_and_keeps_the_old_ones_and_their_rows(guided, tmp_path):
    old, flags = guided[0] / "model", ["--max-update", 90]
    before = (old / "checkpoint_best.pt").read_bytes()
    held = (old / "text/valid.src").read_text().splitlines()
    frame = pd.DataFrame([*rows_of(OLD, 150), *rows_of(NEW, 60)], columns=REQUIRED_FIELDS)
    test = rows_of([*WORDINGS], 27, seed=2)
    grown = fairseq_para.fit(frame, tmp_path / "new", start=old, test=test, flags=flags)
    assert grown.scores["exact_match"] > 90
    trained = (tmp_path / "new/text/train.src").read_text().splitlines()
    valid = (tmp_path / "new/text/valid.src").read_text().splitlines()
    assert valid[: len(held)] == held and len(trained) + len(valid) == len(frame)
    assert (old / "checkpoint_best.pt").read_bytes() == before


def test_going_on_starts_from_the_old_weights_under_their_new_numbers(guided, tmp_path):
    flags = ["--max-update", 1, "--lr", 1e-9]
    test = rows_of(OLD, 12, seed=2)
    grown = fairseq_para.fit(rows_of(NEW, 300), tmp_path, start=guided[0] / "model", flags=flags)
    outputs = grown.predict(source for source, _ in test)
    assert sum(map(str.__eq__, outputs, (target for _, target in test))) >= 10


def test_a_correction_replaces_its_row_and_is_trained_on(guided, tmp_path, capsys):
    source = (guided[0] / "model/text/valid.src").read_text().splitlines()[0]
    rows = [(source.upper(), '{"intent": "help"}')]
    fairseq_para.fit(rows, tmp_path, start=guided[0] / "model", flags=["--max-update", 1])
    assert source not in (tmp_path / "text/valid.src").read_text().splitlines()
    assert (tmp_path / "text/train.tgt").read_text().splitlines()[-1] == rows[0][1]
    notes = capsys.readouterr().err  # One update cannot teach a new intent.
    assert "still gets line 1 wrong" in notes
    assert "0 of the 1 new training rows are right" in notes


def test_loading_a_model_leaves_the_programs_logging_alone(guided):
    program = "import logging, sys, fairseq_para; fairseq_para.load(sys.argv[1]); "
    program += "print(logging.root.handlers, logging.root.level)"
    assert run(sys.executable, "-c", program, guided[0] / "model").ok().out == "[] 30\n"


def test_given_rows_replace_all_old_ones_with_their_source_and_those_made_from_them(tmp_path):
    folder = ModelFolder(tmp_path)
    old = [Row("a", "1", domain="x"), Row("a", "2", domain="x"), Row("b", "3", domain="y")]
    made = Row("a again", "2", domain="x")
    Binarizer(FitData({}, {"train": [*old, made], "valid": old[2:]}, []), folder)._write_text(
        "train"
    )
    write(folder.text / "valid.src", ["y: b", "y: c"])
    write(folder.text / "valid.tgt", ["3", "4"])
    write(folder.text / "valid.domain", ["y", "y"])
    folder.augmenting.mkdir()
    write(
        folder.augmented_rows,
        ["source\ttarget\tdomain\taugmented_from", "a\t2\tx\t", "a again\t2\tx\ta"],
    )
    given, test = (given_rows([row._asdict()], "rows", ()) for row in (old[0], old[2]))
    data = Start(folder, {}).joined(FitFiles(given, test=test, domains=True).read(["x", "y"]))
    assert data.splits["train"] == [old[2], old[0]] and data.domains() == ["x", "y"]
    assert data.splits["valid"] == [Row("c", "4", domain="y")]
    assert "1 of 1 test sources are also in training" in data.notes[-2]


def test_what_cannot_be_gone_on_from_is_refused(guided, tmp_path):
    old, rows = guided[0] / "model", write(tmp_path / "rows.tsv", ["a\tb"])
    fit = partial(inline, "fit", "--train", rows, "--out", tmp_path / "out", "--start")
    assert "finished fit" in fit(old / "checkpoint_best.pt").refusal()
    assert "--encoder" in fit(old, "--encoder", "another").refusal()
    assert "--domains" in fit(old, "--domains").refusal()
    assert "name another" in fit(old, "--out", old).refusal()
    assert "earlier release" in fit(ROOT / "tests/stored/format-2").refusal()
    shutil.copytree(old, tmp_path / "bare", ignore=shutil.ignore_patterns("text"))
    assert "text is gone" in fit(tmp_path / "bare").refusal()
    assert not (tmp_path / "out").exists()


def read(rows, **columns):
    return read_corpus(given_rows(rows, "rows", REQUIRED_FIELDS), columns).rows


def test_pairs_dicts_and_frames_give_the_same_rows():
    pairs = [("Dune\tII", {"year": 1965}), ("two\nlines", np.int64(7)), ("unlabelled", math.nan)]
    wanted = [Row("Dune\tII", '{"year": 1965}'), Row("two\nlines", "7")]
    assert read(iter(pairs)) == read(pd.DataFrame(pairs)) == wanted
    assert read([{"Source": x, "target": y, "id": 1} for x, y in pairs]) == wanted
    assert read(pd.DataFrame(pairs, columns=["q", "a"]), source="q", target="a") == wanted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [("a", "b"), "ab"]}, "rows, line 2 is neither a pair"),
        ({"rows": [{"q": "a"}]}, "rows, line 1: no 'source' field"),
        ({"rows": {"source": ["a"]}}, "rows is a dict"),
        ({"rows": []}, "rows has no row"),
        ({"test": [("a", True)]}, "test, line 1: 'target' is a bool"),
        ({"values": {"city": "Rome"}}, "is one string"),
        ({"flags": "--max-epoch 1"}, "is one string"),
        ({"aux": "all"}, "aux is 'all'"),
    ],
)
def test_pythons_fit_names_a_mistake_before_it_writes_anything(options, message, tmp_path):
    with pytest.raises(fairseq_para.InputError, match=message):
        fairseq_para.fit(out=tmp_path / "out", **{"rows": [("a", "b")]} | options)
    assert not (tmp_path / "out").exists()


def test_familiarity_interpolates_bigrams_with_single_words():
    familiarity = Familiarity(count_bigrams([["a"], ["a"]]))
    alone = 2.3 / 4.9  # Both "a" and the end were seen twice, and unseen words get 0.3 each.
    assert familiarity(["a"]) == pytest.approx(math.log((2 + alone) / 3))
    assert familiarity(["b"]) == pytest.approx(math.log(0.3 / 4.9 / 3 * alone) / 2)
