"""The bidirectional LSTM encoder, and what can be laid over it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.modules.layers import Dropout, Linear


class Encoding(NamedTuple):
    states: Tensor  # (batch, source, width)
    summary: Tensor  # (batch, width): the last state of each direction
    padding: Tensor  # (batch, source), true past the end of a sentence
    dropped: Tensor  # (batch, source), true where word dropout hid the word
    copy_ids: Tensor | None  # (batch, source): see `copying`

    def select(self, rows: Tensor) -> "Encoding":
        return Encoding._make(None if part is None else part.index_select(0, rows) for part in self)


class BiLSTM(nn.Module):
    """Stacked bidirectional layers over right-padded batches.

    Each direction is a separate LSTM, and the backward one reads each row reversed in place.
    Padding then always comes last and cannot reach a word's state, so no packing is needed.
    Packed sequences would cost a host synchronisation on GPUs and the fused kernel on CPUs.
    """

    def __init__(self, input_size: int, hidden_size: int, layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [input_size] + [2 * hidden_size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(n, hidden_size, batch_first=True) for n in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(n, hidden_size, batch_first=True) for n in sizes)
        self.dropout = Dropout(dropout)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, source, input) and (batch,) -> word states and the summary of `Encoding`."""
        positions = torch.arange(inputs.size(1), device=inputs.device)
        last = lengths[:, None] - 1
        mirrored = torch.where(positions <= last, last - positions, positions)
        for depth, (forward, backward) in enumerate(
            zip(self.forwards, self.backwards, strict=True)
        ):
            if depth:
                inputs = self.dropout(inputs)
            ahead, _ = forward(inputs)
            behind, _ = backward(_at(inputs, mirrored))
            inputs = torch.cat([ahead, _at(behind, mirrored)], dim=-1)
        return inputs, torch.cat([_at(ahead, last), _at(behind, last)], dim=-1).squeeze(1)


class Shortcut(nn.Module):
    """LayerNorm(state + W·embedding): lets attention read a word itself before the LSTM has
    learned to pass it on."""

    def __init__(self, embed_size: int, state_size: int) -> None:
        super().__init__()
        self.projection = Linear(embed_size, state_size, bias=False)
        self.norm = nn.LayerNorm(state_size)

    def forward(self, states: Tensor, embeddings: Tensor) -> Tensor:
        return self.norm(states + self.projection(embeddings))


class GatedAverage(nn.Module):
    """GRAN's sentence vector (Wieting and Gimpel 2017): the mean of e ⊙ σ(W·e + U·h + b).

    The word vector e is first projected to the width of the recurrent state h.
    """

    def __init__(self, embed_size: int, state_size: int) -> None:
        super().__init__()
        self.projection = Linear(embed_size, state_size, bias=False)
        self.gate = Linear(embed_size + state_size, state_size)

    def forward(self, states: Tensor, embeddings: Tensor, padding: Tensor) -> Tensor:
        gates = self.gate(torch.cat([embeddings, states], dim=-1)).sigmoid()
        return mean_over_words(self.projection(embeddings) * gates, padding)


def mean_over_words(states: Tensor, padding: Tensor) -> Tensor:
    return states.masked_fill(padding[..., None], 0).sum(1) / (~padding).sum(1, keepdim=True)


def _at(states: Tensor, positions: Tensor) -> Tensor:
    return states.gather(1, positions[..., None].expand(-1, -1, states.size(-1)))
