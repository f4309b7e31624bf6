"""A hypothesis in words, made from one that fairseq found in folded ids."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairseq_para.data.indexer import Indexer, Words


@dataclass
class Hypothesis:
    words: list[str]
    log_probs: Tensor  # (words + 1,): the end comes last
    attention: Tensor | None  # (words + 1, source words + 1)
    length: int  # What the length penalty counts.

    @classmethod
    def unfold(
        cls, found: dict[str, Any], attention: Tensor | None, source: Words, indexer: Indexer
    ) -> "Hypothesis":
        """`attention` is (tokens, padded source). A phrase's score goes to its first word."""
        pieces = indexer.expand(found["tokens"].tolist(), source)
        sizes = torch.tensor([len(piece) for piece in pieces])
        log_probs = torch.zeros(int(sizes.sum()))
        log_probs.index_add_(0, sizes.cumsum(0) - sizes, found["positional_scores"].float().cpu())
        if attention is not None:
            attention = (
                attention[: len(pieces), : len(source) + 1].cpu().repeat_interleave(sizes, 0)
            )
        # A segment's many words cost one choice, so counting them would favour the longest frame.
        length = len(pieces) if indexer.frames else len(log_probs)
        return cls([word for piece in pieces for word in piece][:-1], log_probs, attention, length)

    def score(self, length_penalty: float) -> Tensor:
        return self.log_probs.sum() / self.length**length_penalty

    def alignment(self, kind: str | None) -> list[Any]:
        """What fairseq prints for --print-alignment hard or soft."""
        if not kind or self.attention is None:
            return []
        if kind == "soft":
            return [[f"{weight:.6f}" for weight in row] for row in self.attention.tolist()]
        between_words = self.attention[:-1, :-1]
        if not between_words.numel():
            return []
        return [(source, word) for word, source in enumerate(between_words.argmax(-1).tolist())]
