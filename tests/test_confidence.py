"""The confidences of a parser's alternatives, and the recipe that measures them."""

import math
import sys

import pytest
from commands import ROOT, run, write
from toy import UNSEEN

import fairseq_para
from fairseq_para.parsing.confidence import Beam, Candidate, Confidence
from fairseq_para.text.readings import PairReader


def test_alternatives_share_only_what_the_best_answer_leaves():
    beam = Beam("x", [Candidate(output, math.log(1 / 3), 1) for output in "abc"])
    nine_to_one = Confidence(weights=(math.log(9), 0, 0, 0, 0))
    chances = [chance for _, chance in nine_to_one(beam, PairReader.fit([("x", "a")]))]
    assert chances == pytest.approx([0.9, 0.1, 0], abs=0.01)


def test_the_recipe_measures_a_model(trained, tmp_path):
    source, target = UNSEEN[0]
    # The model is as sure of one source whatever its target, and right in three rows of four.
    test = write(tmp_path / "test", [f"{source}\t{x}" for x in (target, target, target, "other")])
    strays = write(tmp_path / "strays", ["my dishwasher leaks since tuesday"])
    printed = run(sys.executable, ROOT / "recipes/confidence.py", trained, test, strays).ok().out
    (answer,) = fairseq_para.load(trained).parse([source])
    assert f"| 0.500 | 1.000 | {abs(answer['confidence'] - 0.75):.3f} |" in printed
    assert "| 0 | 100.0 | 75.0 | 100.0 |" in printed
