"""Names, frames and paraphrases up to names."""

import numpy as np
import pytest
from commands import TRAIN, binarize, run_fairseq
from hypothesis import given
from hypothesis import strategies as st
from toy import UNSEEN, toy_rows

import fairseq_para
from fairseq_para.data.data_bin import DataBin
from fairseq_para.data.splits import Split
from fairseq_para.text.names import fill, frame_of, mask, word_roles
from fairseq_para.text.segments import FrameShortener, expand, learn_segments
from fairseq_para.text.words import WordCodec

KEYWORDS = {"Lab", "Vital", "(", ")", "OR", "date", "x"}
TWICE = "Lab ( {0} ) OR Vital ( {0} )"
WORDS = st.lists(st.sampled_from(["Lab", "(", "x", "a", "b", "#0", " </s>"]), max_size=9)


def split(rows):
    return [(source.split(), target.split()) for source, target in rows]


def test_a_word_that_targets_mostly_write_themselves_is_no_name():
    rows = [("date of iron", "iron date"), ("when zinc", "zinc date"), ("zinc or tin", "tin date")]
    roles = word_roles(lambda: split(rows))
    assert roles.keywords == {"date"}
    assert roles.only_in_names == ["iron", "tin"]  # One source has zinc as an ordinary word.


def test_a_keyword_that_every_source_happens_to_hold_is_no_name():
    roles = word_roles(lambda: split((f"count n{i}", f"( count n{i} )") for i in range(5)))
    assert roles.keywords == {"(", "count", ")"}


@pytest.mark.parametrize(
    ("source", "target", "frame", "names"),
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
def test_masking(source, target, frame, names):
    assert mask(source.split(), target.split(), KEYWORDS) == (frame, [(*x.split(),) for x in names])


@given(WORDS, WORDS)
def test_masking_loses_nothing(source, target):
    frame, names = mask(source, target, KEYWORDS)
    assert fill(frame, names) == target
    assert fill(frame_of(source, names), names) == source


def test_a_name_is_copied_once_however_often_it_is_written():
    rows = split((f"any n{i}", TWICE.format(f"n{i}")) for i in range(5))
    shorten = FrameShortener(learn_segments(rows, KEYWORDS), KEYWORDS)
    target = TWICE.format("serum iron").split()
    tokens = shorten(["serum", "iron"], target)
    assert expand(tokens) == [["Lab", "("], ["serum"], ["iron"], target[4:]]
    assert shorten(["iron"], ["Vital", "iron"]) == ["Vital", "iron"]
    assert expand(tokens[-1:]) == [[")", "OR", "Vital", "(", ")"]]


@given(WORDS, WORDS)
def test_segments_lose_nothing(source, target):
    filler = split((f"n{i}", f"( n{i} )") for i in range(60))
    tokens = FrameShortener(learn_segments([*filler, (source, target)], KEYWORDS), KEYWORDS)(
        source, target
    )
    assert [word for words in expand(tokens) for word in words] == target


def test_only_a_corpus_of_recurring_frames_gets_segments():
    recurring = split((f"n{i}", f"( n{i} )") for i in range(50))
    new_frames = split((f"m{i}", "Lab " * i + f"m{i}") for i in range(3))
    assert learn_segments(recurring, KEYWORDS)
    assert not learn_segments(recurring + new_frames, KEYWORDS)
    assert not learn_segments(recurring[:4] * 20, KEYWORDS)


def draws(data_bin, keywords):
    stored = DataBin(str(data_bin), None, None)
    split = Split.encoded(WordCodec(), *stored.paired_split("train"))
    paraphrases = stored.paraphrases("train", WordCodec(), split, keywords)
    found = [set() for _ in paraphrases.meanings]
    for seed in range(20):
        paraphrases.redraw(np.random.default_rng(seed))
        for row, texts in enumerate(found):
            texts.add(" ".join(paraphrases[row]))
    return found


def test_a_paraphrase_gets_the_rows_own_names_and_groups_overrule_frames(tmp_path):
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
    assert "segments between names" in trained.out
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
