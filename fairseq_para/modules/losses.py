"""The losses of joint paraphrase learning (Min, Raghavan and Szolovits).

baseline    Lt                  Lt: the target's negative log-likelihood, a mean over tokens
ParaGen     Lt + α·Lg           Lg: the paraphrase's, a mean over tokens
ParaDetect  Lt + β·Ld           Ld: 1 − cos(emb_x, emb_p), a mean over pairs
both        Lt + α·(Lg + β·Ld)
"""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from fairseq_para.modules.autograd import Context
from fairseq_para.modules.copying import target_log_probs


class SequenceLoss(NamedTuple):
    smoothed: Tensor
    nll: Tensor


def sequence_loss(
    scores: Tensor, copy_ids: Tensor | None, targets: Tensor, pad: int, smoothing: float = 0.0
) -> SequenceLoss:
    """Sums in nats over the `targets` (batch, steps) that are not padding.

    `scores` and `copy_ids` are as in `copying`. Smoothing is spread over the writing actions
    alone, so that it does not depend on the source's length. A step that must copy has none.
    """
    return SequenceLoss(*_SequenceLoss.apply(scores.float(), copy_ids, targets, pad, smoothing))


class _LossContext(Context, Protocol):
    words: int
    smoothing: float


class _SequenceLoss(torch.autograd.Function):
    """The gradient is written out, since autograd would pass over the whole vocabulary six times.

    For the likelihood it is P(action) − P(action | the target word), and for the smoothing
    P(action) − 1 / words, the last for writing actions alone.
    """

    @staticmethod
    def forward(
        context: _LossContext,
        scores: Tensor,
        copy_ids: Tensor | None,
        targets: Tensor,
        pad: int,
        smoothing: float,
    ) -> tuple[Tensor, Tensor]:
        actions, is_padding = scores.log_softmax(-1), targets == pad
        words = actions.size(-1) - (0 if copy_ids is None else copy_ids.size(1))
        found = target_log_probs(actions, copy_ids, targets).masked_fill(is_padding, 0)
        context.save_for_backward(actions, copy_ids, targets, found, is_padding)
        context.words, context.smoothing = words, smoothing
        nll = -found.sum()
        if not smoothing:
            return nll.clone(), nll
        is_plain = is_padding | actions[..., 0].isinf()
        gaps = (found - actions[..., :words].mean(-1)).masked_fill(is_plain, 0)
        return nll + smoothing * gaps.sum(), nll

    @staticmethod
    def backward(
        context: _LossContext, of_smoothed: Tensor, of_nll: Tensor
    ) -> tuple[Tensor | None, ...]:
        actions, copy_ids, targets, found, is_padding = context.saved_tensors
        words, counts = context.words, ~is_padding[..., None]
        targets, found = targets[..., None], found[..., None]
        uniform = (counts & actions[..., :1].isfinite()) * of_smoothed * context.smoothing
        likelihood = counts * (of_smoothed + of_nll) - uniform
        # torch's softmax is far quicker than its exp where scores are minus infinity.
        gradient = actions.softmax(-1).mul_(likelihood + uniform)
        gradient[..., :words].sub_(uniform / words)
        written = (actions.gather(-1, targets) - found).exp() * (targets < words)
        gradient.scatter_add_(-1, targets, -likelihood * written)
        if copy_ids is not None:
            is_other = copy_ids[:, None] != targets
            copied = (actions[..., words:] - found).masked_fill(is_other, 0).exp() * ~is_other
            gradient[..., words:].sub_(likelihood * copied)
        return gradient, None, None, None, None


def cosine_distance(first: Tensor, second: Tensor) -> Tensor:
    """The sum of 1 − cos over the rows of two (pairs, width) tensors."""
    return (1 - torch.cosine_similarity(first.float(), second.float(), dim=-1)).sum()


def joint_loss(
    target: Tensor, generation: Tensor, detection: Tensor, gen_weight: float, detect_weight: float
) -> Tensor:
    if not gen_weight:
        return target + detect_weight * detection
    return target + gen_weight * (generation + detect_weight * detection)
