"""A hypothesis in a codec's tokens, made from one that fairseq found in a model's ids."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fairseq_para.data.indexer import Indexer
from fairseq_para.text.interface import Tokens


@dataclass
class Hypothesis:
    tokens: list[str]
    log_probs: Tensor  # (tokens + 1,): the end comes last
    attention: Tensor | None  # (tokens + 1, source tokens + 1)
    length: int  # What the length penalty counts.

    @classmethod
    def of(
        cls, found: dict[str, Tensor], attention: Tensor | None, source: Tokens, indexer: Indexer
    ) -> "Hypothesis":
        """`attention` is (steps, padded source). A phrase's score goes to its first token."""
        pieces = indexer.expand(found["tokens"].tolist(), source)
        sizes = torch.tensor([len(piece) for piece in pieces])
        log_probs = torch.zeros(int(sizes.sum()))
        log_probs.index_add_(0, sizes.cumsum(0) - sizes, found["positional_scores"].float().cpu())
        if attention is not None:
            attention = (
                attention[: len(pieces), : len(source) + 1].cpu().repeat_interleave(sizes, 0)
            )
        # The many tokens of a segment or a name cost one choice, and must not make it look better.
        length = (
            len(pieces)
            if indexer.codec.shortening.has_segments or indexer.spans
            else len(log_probs)
        )
        return cls([word for piece in pieces for word in piece][:-1], log_probs, attention, length)

    def score(self, length_penalty: float) -> Tensor:
        return self.log_probs.sum() / self.length**length_penalty
