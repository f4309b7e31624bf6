"""Global attention with the "general" score (Luong, Pham and Manning 2015).

score(h, s) = hᵀ·W·s        context = Σ softmax(score)·s        output = tanh(V·[context; h])

The `normalised` form learns several times faster from little data. It applies layer
normalisation to h, divides the scores by the root of the width, and has GELU for tanh.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.modules.layers import Linear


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

    def forward(
        self, queries: Tensor, states: Tensor, padding: Tensor, bias: Tensor | None = None
    ) -> Attended:
        """`queries` is (batch, steps, query); `states` and `padding` are those of `Encoding`.

        `bias` (batch, steps, source) is added to the scores.
        """
        queries = self.norm(queries)
        scores = (self.query(queries) * self.scale) @ states.transpose(1, 2)
        scores = scores if bias is None else scores + bias
        scores = scores.float().masked_fill(padding[:, None], -torch.inf)
        context = scores.softmax(-1).to(states.dtype) @ states
        return Attended(self.activation(self.output(torch.cat([context, queries], dim=-1))), scores)
