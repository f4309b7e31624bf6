"""The LSTM decoder with attention and copying. The target and the paraphrase each have one."""

import torch
from torch import Tensor

from fairseq_para.modules.attention import Attended, LuongAttention, mean_where
from fairseq_para.modules.copying import CopyNet
from fairseq_para.modules.embedding import word_embedding
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.layers import Dropout, Linear
from fairseq_para.modules.recurrence import (
    Decoded,
    DecoderShape,
    DecoderState,
    Prepared,
    RecurrentDecoder,
)

COPY_MECHANISMS = ("span", "copynet", "attention", "none")


class CopyDecoder(RecurrentDecoder):
    def __init__(self, shape: DecoderShape, words: int, pad: int, unk: int) -> None:
        super().__init__()
        self.shape, self.pad, self.unk = shape, pad, unk
        self.embedding = word_embedding(words, shape.embed_size, pad)
        self.bridge = Linear(shape.source_size, shape.layers * shape.hidden_size)
        self.lstm = self._new_lstm(shape.embed_size + shape.output_size * shape.input_feeding)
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
        """Scores what follows each of `previous` (rows, steps), or given a `state`, the last."""
        previous = previous if state is None else previous[:, -1:]
        if state is None:
            copying = () if self.copynet is None else self.copynet(source.states)
            state = self._first_state(previous, source, copying)
        run = self._run_with_feeding if self.shape.input_feeding else self._run
        attended, state = run(self._embed(previous, state.prepared), state)
        scores = state.prepared.vocabulary(attended.output).float()
        if (copy_ids := state.prepared.copy_ids) is not None:
            positions = attended.scores
            if self.copynet is not None:
                keys, _ = state.prepared.copying
                positions = attended.output.bmm(keys).float()
            positions = positions.masked_fill(copy_ids[:, None] == self.pad, -torch.inf)
            scores = torch.cat([scores, positions], dim=-1)
        shape = *previous.shape, -1
        return Decoded(scores.view(shape), attended.scores.view(shape), state)

    def _embed(self, previous: Tensor, prepared: Prepared) -> Tensor:
        if (copy_ids := prepared.copy_ids) is None:
            return self.dropout_in(self.embedding(previous))
        ids = previous.reshape(len(copy_ids), -1)
        matches = ids[..., None] == copy_ids[:, None]
        is_unknown = ids >= self.embedding.num_embeddings
        if self.training:
            # A word hidden from the encoder stays hidden once copied, as an unseen word would.
            is_unknown |= (matches & prepared.dropped[:, None]).any(-1)
        inputs = self.embedding(ids.masked_fill(is_unknown, self.unk))
        if self.copynet is not None:
            # The selective read. Gu et al. weigh a repeated word's positions by their copy
            # probabilities, and equal weights free a step from the last.
            _, reads = prepared.copying
            inputs = inputs + mean_where(matches, reads)
        return self.dropout_in(inputs).view(*previous.shape, -1)

    def _run(self, inputs: Tensor, state: DecoderState) -> tuple[Attended, DecoderState]:
        """All steps at once: one LSTM call and two batched products."""
        queries, state = state.after(inputs)
        output, scores = self.attention(queries, state.prepared.memory)
        return Attended(self.dropout_out(output), scores), state

    def _run_with_feeding(
        self, inputs: Tensor, state: DecoderState
    ) -> tuple[Attended, DecoderState]:
        """Each step reads the attention output of the one before, so they must run in turn."""
        steps, shape = [], (len(inputs), 1, self.shape.output_size)
        for step_input in inputs.split(1, dim=1):
            feed = state.cell.new_zeros(shape) if state.feed is None else state.feed
            attended, state = self._run(torch.cat([step_input, feed], dim=-1), state)
            state = state._replace(feed=attended.output.view(shape))
            steps.append(attended)
        return Attended._make(torch.cat(part, dim=1) for part in zip(*steps, strict=True)), state
