"""Word embeddings, and the word dropout that trains the unknown word's."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

INITIAL_SCALE = 0.3


def word_embedding(words: int, size: int, pad: int) -> nn.Embedding:
    embedding = nn.Embedding(words, size, padding_idx=pad)
    with torch.no_grad():
        embedding.weight.mul_(INITIAL_SCALE)
    return embedding


class WordDropout(nn.Module):
    """Chooses the words to hide in training, so that the model learns to meet unknown ones.

    A word seen `n` times is hidden with probability `rate`, and apart from that with probability
    `rare / (rare + n)` (Kiperwasser and Goldberg 2016), since unseen words behave like rare ones.
    """

    rates: Tensor

    def __init__(self, counts: Sequence[int], specials: int, rate: float, rare: float) -> None:
        super().__init__()
        seen = torch.tensor(counts, dtype=torch.float)
        # What no text holds is a symbol, such as a relation's, and is never hidden.
        rates = torch.where(seen > 0, 1 - (1 - rate) * seen / (rare + seen), 0)
        rates[:specials] = 0
        self.register_buffer("rates", rates, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """(batch, source) ids -> a mask of the same shape, true where the word is to be hidden."""
        if not self.training:
            return torch.zeros_like(tokens, dtype=torch.bool)
        return torch.rand(tokens.shape, device=tokens.device) < self.rates[tokens]
