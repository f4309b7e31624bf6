"""Which hard negatives are drawn, and what a batch does with them."""

import numpy as np
import pytest
from commands import TRAIN, run_fairseq

from fairseq_para.data import negatives
from fairseq_para.data.negatives import HardNegatives
from fairseq_para.data.paraphrases import ParaphraseDraws, Renaming

ROWS = [
    ("when did Ann start", "START Ann"),
    ("when did Bo start", "START Bo"),
    ("first day of Cy", "START Cy"),
    ("when did Di stop", "STOP Di"),
    ("when did Ed stop", "STOP Ed"),
    ("greet Ann", "GREET Ann"),
    ("help", "HELP"),
]


def drawn_for_each_row(rows, epochs=40):
    sources, targets = ([side.split() for side in sides] for sides in zip(*rows, strict=True))
    renaming = Renaming(sources, targets, {target[0] for target in targets})
    draws = ParaphraseDraws(sources, [y for _, y in rows], None, renaming)
    hard, found = HardNegatives(draws.wordings, draws.meanings, draws.wording), []
    for epoch in range(epochs):
        hard.redraw(np.random.default_rng(epoch))
        found.append([hard.of([row]) for row in range(len(rows))])
    return [{row for draw in its for row in draw} for its in zip(*found, strict=True)]


def test_a_negative_is_any_row_of_the_nearest_wording_with_another_meaning(monkeypatch):
    monkeypatch.setattr(negatives, "NEAREST", 1)
    found = drawn_for_each_row(ROWS)
    assert found[:2] == [{3, 4}] * 2
    assert found[3:5] == [{0, 1}] * 2


def test_a_row_that_shares_no_word_with_another_meaning_has_no_negative():
    assert drawn_for_each_row(ROWS)[-1] == set()
    assert drawn_for_each_row(ROWS[:3]) == [set()] * 3


@pytest.mark.parametrize("compared", [2, 3, 100])
def test_no_negative_means_the_same_however_many_are_compared(monkeypatch, compared):
    monkeypatch.setattr(negatives, "_COMPARED", compared)
    found, labels = drawn_for_each_row(ROWS), [target.split()[0] for _, target in ROWS]
    assert any(found)
    assert all(labels[row] != labels[other] for row, its in enumerate(found) for other in its)


def test_hard_negatives_make_the_contrast_harder_and_leave_other_losses_alone(data_bin, tmp_path):
    def first(loss, *flags):
        once = ["--max-update", 1, "--no-save", "--disable-validation", "--save-dir", tmp_path]
        flags = [*flags, "--paraphrase-matching", "names", f"--para-{loss}-weight", 1]
        result = run_fairseq("train", data_bin, *TRAIN, *once, *flags).ok()
        return result.curve(f"train_{loss}_loss")[0]

    assert first("contrast", "--hard-negatives") > first("contrast")
    assert first("detect", "--hard-negatives") == first("detect")
