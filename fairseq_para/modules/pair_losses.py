"""Losses that pull a sentence towards its paraphrase and push it from a batch's other meanings.

contrastive   Lc = −log [ exp(cos(a, a′) / τ) / Σ exp(cos(a, b) / τ) ], over b = a′ and the others
margin        Lm = max(0, δ − cos(a, a′) + cos(a, b)), for the other b that is nearest to a

Each of x and p is the anchor a in turn. Rows that mean the same are never pushed apart.
"""

from typing import NamedTuple

import torch
from torch import Tensor

MARGIN = 0.4  # δ, as in Wieting and Gimpel.


class Pairs(NamedTuple):
    positives: Tensor  # (2 · pairs,): the cosine of each anchor with its paraphrase
    negatives: Tensor  # (2 · pairs, sentences): with each, or minus infinity if it means the same


def mean_the_same(first: Tensor, second: Tensor) -> Tensor:
    """(n, kinds) and (m, kinds) numbers -> (n, m), true where two rows agree in any kind."""
    return (first[:, None] == second).any(-1)


def batch_pairs(sources: Tensor, paraphrases: Tensor, rows: Tensor, meanings: Tensor) -> Pairs:
    """The embeddings of a batch, and those of the paraphrases that its `rows` have."""
    vectors = torch.nn.functional.normalize(torch.cat([sources, paraphrases]).float(), dim=-1)
    meanings = torch.cat([meanings, meanings[rows]])
    anchors = torch.cat([rows, len(sources) + torch.arange(len(rows), device=rows.device)])
    with torch.autocast(vectors.device.type, enabled=False):
        cosines = vectors[anchors] @ vectors.T
    positives = cosines.gather(1, anchors.roll(len(rows))[:, None]).squeeze(1)
    negatives = cosines.masked_fill(mean_the_same(meanings[anchors], meanings), -torch.inf)
    return Pairs(positives, negatives)


def contrastive_loss(pairs: Pairs, temperature: float) -> Tensor:
    """A sum over pairs, each the mean of its two anchors."""
    scores = torch.cat([pairs.positives[:, None], pairs.negatives], dim=1) / temperature
    return -scores.log_softmax(-1)[:, 0].sum() / 2


def margin_loss(pairs: Pairs) -> Tensor:
    """A sum over pairs, each the sum of its two anchors (Wieting and Gimpel 2017)."""
    return (MARGIN - pairs.positives + pairs.negatives.amax(-1)).clamp(min=0).sum()
