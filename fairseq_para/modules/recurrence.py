"""What both decoders share: an LSTM that attends to the source, and its state between steps.

In a search, all hypotheses of a beam share one source. So wherever a step meets the source, the
beam takes the place of training's steps: (batch × beam, 1, size) is viewed as (batch, beam, size).
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.modules.attention import LuongAttention, Memory
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.layers import Layer, Linear, fixed_linear
from fairseq_para.modules.lstm_step import Recurrence, stepping


@dataclass(frozen=True)
class DecoderShape:
    source_size: int
    embed_size: int
    hidden_size: int
    output_size: int
    layers: int = 1
    dropout_in: float = 0.0
    dropout_out: float = 0.0
    copy: str = "copynet"
    input_feeding: bool = False
    normalised: bool = False


class Prepared(NamedTuple):
    """What is made once for all steps. Its tensors have a row for each source."""

    copy_ids: Tensor | None  # This and the next are those of `Encoding`.
    dropped: Tensor
    memory: Memory
    copying: tuple[Tensor, ...]  # Each kind of decoder has its own.
    lstm: Recurrence
    vocabulary: Layer

    def select(self, rows: Tensor) -> "Prepared":
        def taken(part: Any) -> Any:
            return part.index_select(0, rows) if isinstance(part, Tensor) else part

        memory, copying = Memory(*map(taken, self.memory)), (*map(taken, self.copying),)
        return Prepared(*map(taken, self))._replace(memory=memory, copying=copying)


class DecoderState(NamedTuple):
    hidden: Tensor  # (layers, rows, hidden)
    cell: Tensor  # (layers, rows, hidden)
    feed: Tensor | None  # (rows, 1, output): the last attention output, for input feeding
    prepared: Prepared

    def reorder(self, rows: Tensor) -> "DecoderState":
        """For a step of a search, in which rows move within their beam and whole beams end."""
        hidden, cell, feed, prepared = self
        if rows.size(0) < hidden.size(1):
            beam = hidden.size(1) // len(prepared.dropped)
            prepared = prepared.select(rows[::beam] // beam)
        hidden, cell = hidden.index_select(1, rows), cell.index_select(1, rows)
        feed = None if feed is None else feed.index_select(0, rows)
        return DecoderState(hidden, cell, feed, prepared)

    def after(self, inputs: Tensor) -> tuple[Tensor, "DecoderState"]:
        """Runs the LSTM on (rows, steps, input). Its outputs have a row for each source."""
        outputs, (hidden, cell) = self.prepared.lstm(inputs, (self.hidden, self.cell))
        queries = outputs.reshape(self.prepared.dropped.size(0), -1, outputs.size(-1))
        return queries, DecoderState(hidden, cell, self.feed, self.prepared)


class Decoded(NamedTuple):
    scores: Tensor  # (rows, steps, actions) in fp32: see `copying`
    attention_scores: Tensor  # (rows, steps, source)
    state: DecoderState
    disagreement: Tensor | None = None  # Like the scores: see `SpanDecoder`.


class RecurrentDecoder(nn.Module):
    """Subclasses make the layers, since a seed's weights depend on their order."""

    shape: DecoderShape
    bridge: Linear
    lstm: nn.LSTM
    attention: LuongAttention
    vocabulary: Linear

    def _new_lstm(self, input_size: int) -> nn.LSTM:
        size, layers = self.shape.hidden_size, self.shape.layers
        dropout = self.shape.dropout_out if layers > 1 else 0.0
        return nn.LSTM(input_size, size, layers, dropout=dropout, batch_first=True)

    def _first_state(
        self, ids: Tensor, source: Encoding, copying: tuple[Tensor, ...]
    ) -> DecoderState:
        """`ids` (rows, steps) are the first inputs. A search has several rows for each source."""
        rows, steps = ids.shape
        is_fixed = steps == 1 and not torch.is_grad_enabled()  # As in a search.
        words = self.vocabulary
        prepared = Prepared(
            source.copy_ids,
            source.dropped,
            self.attention.memory(source.states, source.padding, is_fixed),
            copying,
            stepping(self.lstm) if steps == 1 or self.shape.input_feeding else self.lstm,
            fixed_linear(words.weight, words.bias) if is_fixed else words,
        )
        cell = torch.stack(self.bridge(source.summary).chunk(self.shape.layers, dim=-1))
        cell = cell.repeat_interleave(rows // cell.size(1), dim=1)
        return DecoderState(cell.tanh(), cell, None, prepared)
