"""The hypothesis-only adversary: a classifier that tells the relation from Y alone.

It is a logistic regression on hashed words and word pairs, which is what set phrases are made
of. So it needs no vocabulary, suits any generator, and costs next to nothing to train.
"""

import zlib
from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor

from fairseq_para.entailment.checks.wording import words
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS

CHANCE = 1 / len(PARAPHRASE_RELATIONS)
_BUCKETS = 2**15  # Few of the common words and pairs then share one.
_LEARNING_RATE = 0.25
_MEMORY = 0.95  # Its steps must not shrink for good, since the generator keeps changing.


class Adversary:
    """Not a torch module, so that the generator's trainer neither halves nor trains it."""

    def __init__(self) -> None:
        self._weights = torch.zeros(_BUCKETS, len(PARAPHRASE_RELATIONS))
        self._squared_gradients = torch.zeros_like(self._weights)

    def chances(self, pairs: Sequence[Pair]) -> list[float]:
        """The probability that it gives to each pair's relation."""
        chances = _logits(self._weights, pairs).softmax(-1)
        return chances.gather(1, _classes(pairs)[:, None]).squeeze(1).tolist()

    def hits(self, pairs: Sequence[Pair]) -> list[bool]:
        return (_logits(self._weights, pairs).argmax(-1) == _classes(pairs)).tolist()

    def learn(self, pairs: Sequence[Pair]) -> None:
        """One step of RMSprop."""
        if not pairs:
            return
        with torch.enable_grad():
            weights = self._weights.detach().requires_grad_()
            logits = _logits(weights, pairs)
            loss = torch.nn.functional.cross_entropy(logits, _classes(pairs), reduction="sum")
            (gradient,) = torch.autograd.grad(loss, weights)
        self._squared_gradients.mul_(_MEMORY).add_(gradient**2)
        self._weights -= _LEARNING_RATE * gradient / (self._squared_gradients + 1).sqrt()

    def state_dict(self) -> dict[str, Tensor]:
        return {"weights": self._weights, "squared_gradients": self._squared_gradients}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self._weights.copy_(state["weights"])
        self._squared_gradients.copy_(state["squared_gradients"])


def penalty(chance: float) -> float:
    """From 0, where the adversary does no better than guessing, to 1, where it is sure."""
    return max(0.0, (chance - CHANCE) / (1 - CHANCE))


def _logits(weights: Tensor, pairs: Sequence[Pair]) -> Tensor:
    bags = [_features(pair.target) for pair in pairs]
    features = torch.tensor([feature for bag in bags for feature in bag], dtype=torch.long)
    starts = torch.tensor([0, *accumulate(map(len, bags))][:-1], dtype=torch.long)
    return torch.nn.functional.embedding_bag(features, weights, starts, mode="sum")


def _features(text: str) -> list[int]:
    sentence = words(text)
    grams = {*sentence, *map(" ".join, pairwise(["", *sentence, ""]))}
    # Python's `hash` differs from process to process.
    return sorted(zlib.crc32(gram.encode()) % _BUCKETS for gram in grams)


def _classes(pairs: Sequence[Pair]) -> Tensor:
    relations = [PARAPHRASE_RELATIONS.index(pair.relation) for pair in pairs]
    return torch.tensor(relations, dtype=torch.long)
