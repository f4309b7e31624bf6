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
    # A beam's hypotheses share one row of `copy_ids`.
    by_source, positions = actions.view(len(copy_ids), -1, actions.size(-1)), copy_ids.size(1)
    copied = by_source[..., -positions:]
    ids = copy_ids[:, None].expand_as(copied)
    words = nn.functional.pad(by_source[..., :-positions], (0, positions), value=-torch.inf)
    with torch.no_grad():
        peak = words.scatter_reduce(-1, ids, copied, "amax").gather(-1, ids)
        peak.clamp_(min=torch.finfo(peak.dtype).min)
    shares = torch.zeros_like(words).scatter_add_(-1, ids, (copied - peak).exp()).gather(-1, ids)
    sums = peak + (shares + (words.gather(-1, ids) - peak).exp()).log()
    # A repeated word has its sum at each position, and a maximum shares the gradient among them.
    return (
        words.scatter(-1, ids, -torch.inf).scatter_reduce_(-1, ids, sums, "amax").view_as(actions)
    )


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

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The keys tanh(W·state) as (batch, query, source), and what each position gives to a
        selective read. A position's score is the query times its key."""
        return self.key(states).tanh().transpose(1, 2), self.read(states)
