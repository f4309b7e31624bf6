"""Copying from the source (Gu et al. 2016; Jia and Liang 2016).

One softmax covers all *actions*: write a vocabulary word, or copy a source position. A word's
probability is the sum over the actions that produce it:

    P(w) = P(write w) + Σ P(copy i) over the positions i that hold w

`copy_ids` (batch, source) says which output id each position produces. A word outside the
vocabulary gets an *extended id*, as in See et al. (2017): here the vocabulary's size plus the
position where the word first stands. Positions that cannot be copied hold the padding id and score
minus infinity. So action scores and word probabilities have the same width, vocabulary + source.
All sums are fp32 in log space.
"""

import torch
from torch import Tensor, nn

from fairseq_para.modules.layers import Linear


def word_log_probs(actions: Tensor, copy_ids: Tensor | None) -> Tensor:
    """Action log-probabilities (batch, steps, width) -> those of the extended vocabulary."""
    if copy_ids is None:
        return actions
    written = torch.arange(actions.size(-1) - copy_ids.size(1), device=actions.device)
    produces = torch.cat([written.expand(len(copy_ids), -1), copy_ids], dim=1)
    produces = produces[:, None].expand_as(actions)
    floor = torch.full_like(actions, torch.finfo(actions.dtype).min)
    peak = floor.scatter_reduce(-1, produces, actions.detach(), "amax")
    shares = (actions - peak.gather(-1, produces)).exp()
    return peak + torch.zeros_like(actions).scatter_add(-1, produces, shares).log()


def target_log_probs(actions: Tensor, copy_ids: Tensor | None, targets: Tensor) -> Tensor:
    """`word_log_probs` at `targets` (batch, steps) alone, which is all that training needs."""
    targets = targets[..., None]
    if copy_ids is None:
        return actions.gather(-1, targets).squeeze(-1)
    words = actions.size(-1) - copy_ids.size(1)
    written = actions.gather(-1, targets).masked_fill(targets >= words, -torch.inf)
    copied = actions[..., words:].masked_fill(copy_ids[:, None] != targets, -torch.inf)
    return torch.cat([written, copied], dim=-1).logsumexp(-1)


class CopyNet(nn.Module):
    """Gu et al.'s score for each position, and their selective read."""

    def __init__(self, state_size: int, query_size: int, embed_size: int) -> None:
        super().__init__()
        self.key = Linear(state_size, query_size)
        self.read = Linear(state_size, embed_size, bias=False)

    def keys(self, states: Tensor) -> Tensor:
        """tanh(W·state). A position's score is its key times the query."""
        return self.key(states).tanh()

    def selective_read(self, matches: Tensor, states: Tensor) -> Tensor:
        """The mean state of the positions that hold the previous word, or zero if none does.

        `matches` (batch, steps, source) is true at those positions. Gu et al. weigh a repeated
        word's positions by their copy probabilities; equal weights free a step from the last.
        """
        weights = matches.to(states.dtype)
        return self.read((weights / weights.sum(-1, keepdim=True).clamp(min=1)) @ states)
