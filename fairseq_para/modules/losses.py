"""The losses of joint paraphrase learning (Min, Raghavan and Szolovits).

baseline    Lt                  Lt: the target's negative log-likelihood, a mean over tokens
ParaGen     Lt + α·Lg           Lg: the paraphrase's, a mean over tokens
ParaDetect  Lt + β·Ld           Ld: 1 − cos(emb_x, emb_p), a mean over pairs
both        Lt + α·(Lg + β·Ld)
"""

from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_para.modules.copying import target_log_probs


class SequenceLoss(NamedTuple):
    smoothed: Tensor
    nll: Tensor


def sequence_loss(
    scores: Tensor, copy_ids: Tensor | None, targets: Tensor, pad: int, smoothing: float = 0.0
) -> SequenceLoss:
    """Sums in nats over the `targets` (batch, steps) that are not padding.

    `scores` and `copy_ids` are as in `copying`. Smoothing is spread over the writing actions
    alone, so that it does not depend on the source's length.
    """
    actions = scores.float().log_softmax(-1)
    is_padding = targets == pad
    nll = -target_log_probs(actions, copy_ids, targets).masked_fill(is_padding, 0).sum()
    if not smoothing:
        return SequenceLoss(nll, nll)
    written = actions if copy_ids is None else actions[..., : -copy_ids.size(1)]
    uniform = -written.mean(-1).masked_fill(is_padding, 0).sum()
    return SequenceLoss((1 - smoothing) * nll + smoothing * uniform, nll)


def cosine_distance(first: Tensor, second: Tensor) -> Tensor:
    """The sum of 1 − cos over the rows of two (pairs, width) tensors."""
    return (1 - torch.cosine_similarity(first.float(), second.float(), dim=-1)).sum()


def joint_loss(
    target: Tensor, generation: Tensor, detection: Tensor, gen_weight: float, detect_weight: float
) -> Tensor:
    if not gen_weight:
        return target + detect_weight * detection
    return target + gen_weight * (generation + detect_weight * detection)
