"""The LSTM decoder with attention and copying. The target and the paraphrase each have one."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.modules.attention import Attended, LuongAttention
from fairseq_para.modules.copying import CopyNet
from fairseq_para.modules.embedding import word_embedding
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.layers import LSTM, Dropout, Linear

COPY_MECHANISMS = ("span", "copynet", "attention", "none")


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


class DecoderState(NamedTuple):
    hidden: Tensor  # (layers, batch, hidden)
    cell: Tensor  # (layers, batch, hidden)
    feed: Tensor  # (1, batch, output): the last attention output, for input feeding
    keys: Tensor  # (1, batch, source, output): CopyNet's, made once for all steps, or else empty

    def reorder(self, rows: Tensor) -> "DecoderState":
        """For a step of a search, in which rows move only within their beam until a sentence ends.

        A beam shares one source, and so its keys.
        """
        hidden, cell, feed = (part.index_select(1, rows) for part in self[:-1])
        is_same = len(rows) == self.keys.size(1)
        keys = self.keys if is_same else self.keys.index_select(1, rows)
        return DecoderState(hidden, cell, feed, keys)


class Decoded(NamedTuple):
    scores: Tensor  # (batch, steps, actions) in fp32: see `copying`
    attention_scores: Tensor  # (batch, steps, source)
    state: DecoderState
    disagreement: Tensor | None = None  # Like the scores: see `SpanDecoder`.


class CopyDecoder(nn.Module):
    def __init__(self, shape: DecoderShape, words: int, pad: int, unk: int) -> None:
        super().__init__()
        self.shape, self.pad, self.unk = shape, pad, unk
        self.embedding = word_embedding(words, shape.embed_size, pad)
        self.bridge = Linear(shape.source_size, shape.layers * shape.hidden_size)
        self.lstm = LSTM(
            shape.embed_size + (shape.output_size if shape.input_feeding else 0),
            shape.hidden_size,
            shape.layers,
            dropout=shape.dropout_out if shape.layers > 1 else 0.0,
            batch_first=True,
        )
        self.attention = LuongAttention(
            shape.hidden_size, shape.source_size, shape.output_size, shape.normalised
        )
        self.copynet = (
            CopyNet(shape.source_size, shape.output_size, shape.embed_size)
            if shape.copy == "copynet"
            else None
        )
        self.vocabulary = Linear(shape.output_size, words)
        self.dropout_in = Dropout(shape.dropout_in)
        self.dropout_out = Dropout(shape.dropout_out)

    def forward(
        self, previous: Tensor, source: Encoding, state: DecoderState | None = None
    ) -> Decoded:
        """Scores what follows each of `previous` (batch, steps), or given a `state`, the last."""
        previous = previous if state is None else previous[:, -1:]
        run = self._run_with_feeding if self.shape.input_feeding else self._run
        attended, state = run(self._embed(previous, source), source, state or self._start(source))
        scores = self.vocabulary(attended.output).float()
        if source.copy_ids is not None:
            positions = attended.scores
            if self.copynet is not None:
                positions = (attended.output @ state.keys[0].transpose(1, 2)).float()
            positions = positions.masked_fill(source.copy_ids[:, None] == self.pad, -torch.inf)
            scores = torch.cat([scores, positions], dim=-1)
        return Decoded(scores, attended.scores, state)

    def _start(self, source: Encoding) -> DecoderState:
        cell = torch.stack(self.bridge(source.summary).chunk(self.shape.layers, dim=-1))
        feed = cell.new_zeros(1, cell.size(1), self.shape.output_size)
        keys = feed[..., :0] if self.copynet is None else self.copynet.keys(source.states)[None]
        return DecoderState(cell.tanh(), cell, feed, keys)

    def _embed(self, previous: Tensor, source: Encoding) -> Tensor:
        if source.copy_ids is None:
            return self.dropout_in(self.embedding(previous))
        matches = previous[..., None] == source.copy_ids[:, None]
        # A word hidden from the encoder stays hidden once copied, as an unseen word would.
        hidden = (matches & source.dropped[:, None]).any(-1)
        is_extended = previous >= self.embedding.num_embeddings
        inputs = self.embedding(previous.masked_fill(hidden | is_extended, self.unk))
        if self.copynet is not None:
            inputs = inputs + self.copynet.selective_read(matches, source.states)
        return self.dropout_in(inputs)

    def _run(
        self, inputs: Tensor, source: Encoding, state: DecoderState
    ) -> tuple[Attended, DecoderState]:
        """All steps at once: one LSTM call and two batched products."""
        queries, hidden, cell = self.lstm.step(inputs, state.hidden, state.cell)
        output, scores = self.attention(queries, source.states, source.padding)
        output = self.dropout_out(output)
        return Attended(output, scores), DecoderState(hidden, cell, output[None, :, -1], state.keys)

    def _run_with_feeding(
        self, inputs: Tensor, source: Encoding, state: DecoderState
    ) -> tuple[Attended, DecoderState]:
        """Each step reads the attention output of the one before, so they must run in turn."""
        steps = []
        for step_input in inputs.split(1, dim=1):
            fed = torch.cat([step_input, state.feed.transpose(0, 1)], dim=-1)
            attended, state = self._run(fed, source, state)
            steps.append(attended)
        return Attended._make(torch.cat(part, dim=1) for part in zip(*steps, strict=True)), state
