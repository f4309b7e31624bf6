"""A hypothesis in a codec's tokens, made from one that fairseq found in a model's ids."""

from functools import cached_property
from itertools import chain

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from fairseq_para.data.indexer import Indexer
from fairseq_para.text.interface import Tokens


class Hypothesis:
    """Most are only ranked, so the tensors for each token are made when they are asked for."""

    def __init__(
        self, found: dict[str, Tensor], attention: Tensor | None, source: Tokens, indexer: Indexer
    ) -> None:
        """`attention` is (steps, padded source)."""
        self._ids: list[int] = found["tokens"].tolist()
        self._first_pointer = len(indexer.target)
        pieces = indexer.expand(self._ids, source)
        self.tokens, self._sizes = [*chain.from_iterable(pieces)][:-1], [*map(len, pieces)]
        self._step_log_probs: list[float] = found["positional_scores"].tolist()
        self.log_prob, self.worst_step = sum(self._step_log_probs), min(self._step_log_probs)
        self._attention, self._positions = attention, len(source) + 1
        # The many tokens of a segment or a name cost one choice, and must not make it look better.
        counts_steps = indexer.codec.shortening.has_segments or indexer.spans
        self.length = len(pieces) if counts_steps else sum(self._sizes)

    def score(self, length_penalty: float) -> float:
        return self.log_prob / self.length**length_penalty

    @cached_property
    def log_probs(self) -> Tensor:
        """(tokens + 1,): the end comes last. A phrase's score goes to its first token."""
        sizes, steps = torch.tensor(self._sizes), torch.tensor(self._step_log_probs)
        return torch.zeros(sum(self._sizes)).index_add_(0, sizes.cumsum(0) - sizes, steps)

    @cached_property
    def attention(self) -> Tensor | None:
        """(tokens + 1, source tokens + 1). A copied token has all of it on its source."""
        if self._attention is None:
            return None
        steps = self._attention[: len(self._sizes), : self._positions].cpu()
        tokens = steps.repeat_interleave(torch.tensor(self._sizes), 0)
        if (is_copied := self.copied_from >= 0).any():
            tokens[is_copied] = one_hot(self.copied_from[is_copied], self._positions).to(tokens)
        return tokens

    @cached_property
    def copied_from(self) -> Tensor:
        """(tokens + 1,): the source position of each token that only copying gives, or -1."""
        places: list[int] = []
        for index, size in zip(self._ids, self._sizes, strict=True):
            # A span's tokens go with the pointer to its end.
            past = index - self._first_pointer + 1
            places += range(past - size, past) if past > 0 else [-1] * size
        return torch.tensor(places)
