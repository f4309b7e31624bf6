"""The contrastive and margin losses, on numbers that can be checked by hand."""

import math

import pytest
import torch

from fairseq_para.modules.encoder import GatedAverage
from fairseq_para.modules.pair_losses import batch_pairs, contrastive_loss, margin_loss

# x has cosine 0.6 with its paraphrase and 0 with the other row, whose cosine with that is 0.8.
SOURCES, PARAPHRASES = torch.tensor([[2.0, 0], [0, 5]]), torch.tensor([[3.0, 4]])


def pairs(meanings, sources=SOURCES):
    return batch_pairs(sources, PARAPHRASES, torch.tensor([0]), torch.tensor(meanings))


def test_the_contrastive_loss_is_the_mean_of_both_anchors():
    from_x = math.log(1 + math.exp((0 - 0.6) / 0.5))
    from_p = math.log(1 + math.exp((0.8 - 0.6) / 0.5))
    assert contrastive_loss(pairs([[0], [1]]), 0.5).item() == pytest.approx((from_x + from_p) / 2)


def test_the_margin_loss_counts_only_others_that_come_too_near():
    assert margin_loss(pairs([[0], [1]])).item() == pytest.approx(0 + (0.4 - 0.6 + 0.8))


def test_rows_that_agree_in_any_kind_of_meaning_are_not_pushed_apart():
    sources = SOURCES.clone().requires_grad_()
    same = pairs([[0, 7], [1, 7]], sources)
    loss = contrastive_loss(same, 0.1) + margin_loss(same)
    loss.backward()
    assert loss.item() == 0
    assert not sources.grad.any()


def test_gran_is_the_mean_of_the_gated_words():
    average = GatedAverage(1, 1)
    weights = {"projection.weight": [[1.0]], "gate.weight": [[0.0, 1]], "gate.bias": [0.0]}
    average.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
    states, words = torch.tensor([[[0], [math.log(3)], [9]]]), torch.tensor([[[2.0], [4], [9]]])
    padding = torch.tensor([[False, False, True]])
    assert average(states, words, padding).item() == pytest.approx((2 / 2 + 4 * 3 / 4) / 2)
