"""Word embeddings, and the word dropout that trains the unknown word's."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

INITIAL_SCALE = 0.3


def word_embedding(words: int, size: int, pad: int) -> nn.Embedding:
    embedding = nn.Embedding(words, size, padding_idx=pad)
    with torch.no_grad():
        embedding.weight.mul_(INITIAL_SCALE)
    return embedding


class Hidden(NamedTuple):
    word: Tensor
    char_ngrams: Tensor  # Only at the even rate, since an unseen word does show its characters.


class WordDropout(nn.Module):
    """Chooses the words to hide in training, so that the model learns to meet unknown ones.

    A word seen `n` times is hidden with probability `rate`, and apart from that with probability
    `rare / (rare + n)` (Kiperwasser and Goldberg 2016), since unseen words behave like rare ones.
    """

    rates: Tensor
    rare_rates: Tensor

    def __init__(self, counts: Sequence[int], specials: int, rate: float, rare: float) -> None:
        super().__init__()
        self.specials = specials
        seen = torch.tensor(counts, dtype=torch.float)
        # What no text holds is a symbol, such as a relation's, and is never hidden.
        seen[:specials] = 0
        self.register_buffer("rates", torch.where(seen > 0, rate, 0), persistent=False)
        rare_rates = torch.where(seen > 0, rare / (rare + seen), 0)
        self.register_buffer("rare_rates", rare_rates, persistent=False)

    def forward(self, tokens: Tensor) -> Hidden:
        """Masks of the shape of `tokens` (batch, source)."""
        if not self.training:
            return Hidden(*[torch.zeros_like(tokens, dtype=torch.bool)] * 2)
        # A reply of one word has nothing else to go by, and an unknown one is likelier a value.
        has_context = (tokens >= self.specials).sum(1, keepdim=True) > 1
        chance, rates = torch.rand(tokens.shape, device=tokens.device), self.rates[tokens]
        chance = chance.masked_fill(~has_context, 1)
        return Hidden(chance < 1 - (1 - rates) * (1 - self.rare_rates[tokens]), chance < rates)
