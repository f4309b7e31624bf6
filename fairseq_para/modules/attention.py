"""Global attention with the "general" score (Luong, Pham and Manning 2015).

score(h, s) = hᵀ·W·s        context = Σ softmax(score)·s        output = tanh(V·[context; h])

The `normalised` form learns several times faster from little data. It applies layer
normalisation to h, divides the scores by the root of the width, and has GELU for tanh.

W·s, and V's product with s, are the same at every step, so they are made once for each source.
"""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.modules.layers import Layer, Linear, fixed_linear, linear


class Memory(NamedTuple):
    keys: Tensor  # (batch, query, source)
    values: Tensor  # (batch, source, output)
    padding: Tensor  # (batch, 1, source), true past the end of a sentence
    of_queries: Layer  # V's product with h


class Attended(NamedTuple):
    output: Tensor  # (batch, steps, output)
    scores: Tensor  # (batch, steps, source) in fp32, minus infinity on padding


class LuongAttention(nn.Module):
    def __init__(
        self, query_size: int, state_size: int, output_size: int, normalised: bool
    ) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(query_size) if normalised else nn.Identity()
        self.activation = nn.GELU() if normalised else nn.Tanh()
        self.scale = state_size**-0.5 if normalised else 1.0
        self.query = Linear(query_size, state_size, bias=False)
        self.output = Linear(state_size + query_size, output_size)

    def halves(self) -> tuple[Tensor, Tensor]:
        """The parts of V that read the context and the query."""
        width = self.query.out_features
        return self.output.weight[:, :width], self.output.weight[:, width:]

    def memory(self, states: Tensor, padding: Tensor, is_fixed: bool) -> Memory:
        """`states` and `padding` are those of `Encoding`. `is_fixed` asks for `fixed_linear`."""
        of_states, of_queries = self.halves()
        keys = linear(states, self.query.weight.T) * self.scale
        values = linear(states, of_states, self.output.bias)
        layer = fixed_linear(of_queries) if is_fixed else partial(linear, weight=of_queries)
        return Memory(keys.transpose(1, 2), values, padding[:, None], layer)

    def forward(self, queries: Tensor, memory: Memory, bias: Tensor | None = None) -> Attended:
        """`queries` is (batch, steps, query), and `bias` is added to the scores."""
        queries = self.norm(queries)
        scores = queries.bmm(memory.keys) if bias is None else bias.baddbmm(queries, memory.keys)
        scores = scores.float().masked_fill(memory.padding, -torch.inf)
        weights = scores.softmax(-1).type_as(memory.values)
        output = memory.of_queries(queries).baddbmm(weights, memory.values)
        return Attended(self.activation(output), scores)


def mean_where(chosen: Tensor, reads: Tensor) -> Tensor:
    """Equal attention to the `chosen` (batch, steps, source) positions, or zero if none is."""
    weights = chosen.type_as(reads)
    return (weights / weights.sum(-1, keepdim=True).clamp(min=1)).bmm(reads)
