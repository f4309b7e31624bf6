"""Values, frames and paraphrases up to values."""

import numpy as np
import pytest
from commands import TRAIN, binarize, run_fairseq
from hypothesis import given
from hypothesis import strategies as st
from toy import UNSEEN, toy_rows

import fairseq_para
from fairseq_para.codec.segments import expand, in_segments, learn_segments
from fairseq_para.codec.words import WordCodec
from fairseq_para.data.data_bin import DataBin
from fairseq_para.data.splits import Split
from fairseq_para.values.alignment import (
    Aligned,
    align_tokens,
    blanked,
    fill,
    learn_keywords,
    only_in_values,
)

KEYWORDS = {"Lab", "Vital", "(", ")", "OR", "date", "x"}
TWICE = "Lab ( {0} ) OR Vital ( {0} )"
WORDS = st.lists(st.sampled_from(["Lab", "(", "x", "a", "b", "#0", " </s>"]), max_size=9)


def split(rows):
    return [(source.split(), target.split()) for source, target in rows]


def aligned(rows):
    return [align_tokens(*row, KEYWORDS) for row in split(rows)]


def test_values_take_unused_places_in_the_targets_order():
    (row,) = aligned([("give 6 of 6 to my my way", "f 6 , 6 , my , my way")])
    assert [copy[:2] for copy in row.copies()] == [(1, 2), (3, 4), (5, 6), (6, 8)]


def test_a_word_that_targets_mostly_write_themselves_is_no_value():
    rows = [("date of iron", "iron date"), ("when zinc", "zinc date"), ("zinc or tin", "tin date")]
    assert learn_keywords(split(rows)) == {"date"}
    assert only_in_values(aligned(rows)) == [
        "iron",
        "tin",
    ]  # One source has zinc as an ordinary word.


def test_a_keyword_that_every_source_happens_to_hold_is_no_value():
    rows = split((f"count n{i}", f"( count n{i} )") for i in range(5))
    assert learn_keywords(rows) == {"(", "count", ")"}


@pytest.mark.parametrize(
    ("source", "target", "frame", "values"),
    [
        (
            "date of serum iron",
            "Lab ( serum iron ) date",
            ("Lab", "(", 0, ")", "date"),
            ["serum iron"],
        ),
        ("any fragile x test", "( fragile x test )", ("(", 0, ")"), ["fragile x test"]),
        ("b then a", "a OR b OR a", (0, "OR", 1, "OR", 0), ["a", "b"]),
        ("iron ) now", "( iron )", ("(", 0, ")"), ["iron"]),
        ("smokes", "Lab ( tobacco )", ("Lab", "(", "tobacco", ")"), []),
    ],
)
def test_aligning(source, target, frame, values):
    (row,) = aligned([(source, target)])
    assert (row.frame(), row.values()) == (frame, [(*x.split(),) for x in values])


@given(WORDS, WORDS)
def test_aligning_loses_nothing(source, target):
    row = align_tokens(source, target, KEYWORDS)
    assert row.tokens() == fill(row.frame(), row.values()) == target
    assert fill(row.wording(), row.values()) == source
    assert fill(blanked(source, row.values()), row.values()) == source


def test_a_value_is_copied_once_however_often_it_is_written():
    known = {"", *learn_segments(aligned((f"any n{i}", TWICE.format(f"n{i}")) for i in range(5)))}
    row, other = aligned([("serum iron", TWICE.format("serum iron")), ("iron", "Vital iron")])
    parts, (copy,) = in_segments(row, known), row.copies()
    assert expand(parts) == [["Lab", "("], [copy], [")", "OR", "Vital", "(", copy, ")"]]
    assert in_segments(other, known) == other.parts
    assert expand(parts[-1:]) == [[")", "OR", "Vital", "(", ")"]]


@given(WORDS, WORDS)
def test_segments_lose_nothing(source, target):
    row, filler = (
        align_tokens(source, target, KEYWORDS),
        [(f"n{i}", f"( n{i} )") for i in range(60)],
    )
    parts = in_segments(row, {"", *learn_segments([*aligned(filler), row])})
    assert Aligned(source, [x for its in expand(parts) for x in its]).tokens() == target


def test_only_a_corpus_of_recurring_frames_gets_segments():
    recurring = aligned((f"n{i}", f"( n{i} )") for i in range(50))
    new_frames = aligned((f"m{i}", "Lab " * i + f"m{i}") for i in range(3))
    assert learn_segments(recurring)
    assert not learn_segments(recurring + new_frames)
    assert not learn_segments(recurring[:4] * 20)


def draws(data_bin, keywords):
    stored, codec = DataBin(str(data_bin), None, None), WordCodec(keywords=keywords)
    split = Split.encoded(codec, *stored.paired_split("train"))
    paraphrases = stored.paraphrases("train", codec, split, matches_frames=bool(keywords))
    found = [set() for _ in paraphrases.meanings]
    for seed in range(20):
        paraphrases.redraw(np.random.default_rng(seed))
        for row, texts in enumerate(found):
            texts.add(" ".join(paraphrases.of(row, split.row(row))))
    return found


def test_a_paraphrase_gets_the_rows_own_values_and_groups_overrule_frames(tmp_path):
    rows = [
        ("a pays b", "Lab a OR b"),
        ("send d e money of c", "Lab c OR d e"),
        ("f pays g", "Lab f OR g"),
        ("call h", "Vital h"),
    ]
    data_bin = binarize(tmp_path, train=rows)
    assert draws(data_bin, None) == [{""}] * 4
    assert draws(data_bin, KEYWORDS) == [
        {"send b money of a"},
        {"c pays d e"},
        {"send g money of f"},
        {""},
    ]
    (data_bin / "train.group").write_text("1\n1\n2\n2\n")
    assert draws(data_bin, KEYWORDS) == [
        {"send b money of a"},
        {"c pays d e"},
        {"call h"},
        {"f pays g"},
    ]


def test_rows_that_never_repeat_a_target_train_with_every_loss(tmp_path):
    rows = [toy_rows(1, seed)[seed % 5] for seed in range(200)]
    assert len({target for _, target in rows}) == len(rows)
    data_bin = binarize(tmp_path, train=rows, valid=toy_rows(2, 999), test=UNSEEN)
    flags = ["--target-names", "spans", "--paraphrase-matching", "names", "--spelling-buckets", 64]
    flags += ["--para-gen-weight", 1, "--para-contrast-weight", 0.5, "--save-dir", tmp_path]
    flags += ["--max-epoch", 15, "--validate-interval", 15, "--save-interval", 15]
    trained = run_fairseq("train", data_bin, *TRAIN, *flags).ok()
    assert "200 rows have a paraphrase" in trained.out
    assert "segments between values" in trained.out
    parts = [trained.curve(f"train_{part}loss")[0] for part in ("", "target_", "gen_", "contrast_")]
    assert parts[0] == pytest.approx(parts[1] + parts[2] + 0.5 * parts[3], rel=0.03)
    checkpoint, (sources, targets) = tmp_path / "checkpoint_best.pt", zip(*UNSEEN, strict=True)
    for more in ([], ["--score-reference"], ["--path", f"{checkpoint}:{checkpoint}"]):
        result = run_fairseq(
            "generate", data_bin, "--path", checkpoint, "--print-alignment", *more
        ).ok()
        assert result.best() == [*targets]
    assert fairseq_para.load(checkpoint).predict(sources) == [*targets]
    stock_model = ["--copy-attention", "none", "--max-update", 1, "--save-dir", tmp_path / "other"]
    assert (
        "only ever copied"
        not in run_fairseq("train", data_bin, *TRAIN, *flags, *stock_model).ok().out
    )
