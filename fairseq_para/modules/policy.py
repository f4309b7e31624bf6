"""Policy gradient with a leave-one-out baseline (Kool, van Hoof and Welling 2019) and an anchor.

loss of a sample Y = −advantage(Y) · log π(Y) + β · Σ KL(π ‖ π₀)

The sum is over the steps of Y, and π₀ is the model that the run began with.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from torch import Tensor, nn

from fairseq_para.modules.copying import target_log_probs

_LEAST_SPREAD = 0.03  # Smaller differences between rewards are mostly noise.


class Steps(NamedTuple):
    """Sums over each sample's steps, in nats, as (samples,) tensors."""

    log_probs: Tensor
    entropy: Tensor
    divergence: Tensor


def advantages(rewards: Tensor) -> Tensor:
    """(inputs, samples) rewards, each less the mean of the others in its row, in units of the row's
    spread. So a relation whose rewards are all small is learned as fast as the others."""
    others = (rewards.sum(-1, keepdim=True) - rewards) / (rewards.size(-1) - 1)
    return (rewards - others) / (rewards.std(-1, keepdim=True) + _LEAST_SPREAD)


def sum_steps(
    scores: Tensor, anchor_scores: Tensor, copy_ids: Tensor | None, samples: Tensor, pad: int
) -> Steps:
    """The scores are as in `copying`, and `samples` is (samples, steps).

    Entropy and divergence are exact at each step, over all actions.
    """
    actions, anchor = (x.float().log_softmax(-1) for x in (scores, anchor_scores))
    # Minus infinity times a chance of zero would poison the gradient.
    impossible = actions.isneginf()
    finite, anchor = (x.masked_fill(impossible, 0) for x in (actions, anchor))
    chances = actions.exp()
    steps = (
        target_log_probs(actions, copy_ids, samples),
        -(chances.detach() * finite.detach()).sum(-1),
        (chances * (finite - anchor)).sum(-1),
    )
    return Steps._make(step.masked_fill(samples == pad, 0).sum(-1) for step in steps)


def policy_loss(steps: Steps, advantage: Tensor, anchor_weight: float) -> Tensor:
    """The sum over samples."""
    return (anchor_weight * steps.divergence - advantage * steps.log_probs).sum()


@contextmanager
def without_dropout(model: nn.Module) -> Iterator[None]:
    """The mode to sample in and to score samples in, so that both see the same policy."""
    was_training = model.training
    rates = {part: part.dropout for part in model.modules() if isinstance(part, nn.RNNBase)}
    model.eval()
    for recurrent in rates:
        # cuDNN cannot run an LSTM backward in eval mode.
        recurrent.train().dropout = 0.0
    try:
        yield
    finally:
        for recurrent, rate in rates.items():
            recurrent.dropout = rate
        model.train(was_training)
