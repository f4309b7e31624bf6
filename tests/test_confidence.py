"""The confidences of a parser's alternatives."""

import math

import pytest

from fairseq_para.parsing.confidence import Beam, Candidate, Confidence
from fairseq_para.text.readings import PairReader


def test_alternatives_share_only_what_the_best_answer_leaves():
    beam = Beam("x", [Candidate(output, math.log(1 / 3), 1) for output in "abc"])
    nine_to_one = Confidence(weights=(math.log(9), 0, 0, 0, 0))
    chances = [chance for _, chance in nine_to_one(beam, PairReader.fit([("x", "a")]))]
    assert chances == pytest.approx([0.9, 0.1, 0], abs=0.01)
