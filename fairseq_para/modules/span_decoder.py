"""The decoder that copies whole names, and knows where it is in the source and what it has used."""

from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.modules.attention import LuongAttention
from fairseq_para.modules.decoder import Decoded, DecoderShape, DecoderState
from fairseq_para.modules.embedding import word_embedding
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.layers import LSTM, Dropout, Linear
from fairseq_para.modules.spans import PLACES, Pointers, Tagger, span_regrets

# In nats, for one token. A tagger is sure of itself, and an output would write nonsense to suit it.
_MAX_REGRET = 2.0


class Symbols(NamedTuple):
    pad: int
    eos: int
    slots: list[int]  # See `Tagger`.
    has_word: list[bool]


class SpanDecoder(nn.Module):
    """Each step reads the last token or the state that it pointed at, the state just past the
    cursor, and the mean of the states not yet copied. Attention and pointers are told each
    position's distance from the cursor, and whether it has been copied."""

    def __init__(self, shape: DecoderShape, symbols: Symbols) -> None:
        super().__init__()
        self.shape, self.eos = shape, symbols.eos
        self.words = words = len(symbols.slots)
        self.embedding = word_embedding(words + 2, shape.embed_size, symbols.pad)
        self.bridge = Linear(shape.source_size, shape.layers * shape.hidden_size)
        self.reads = Linear(shape.source_size, 3 * shape.embed_size, bias=False)
        self.lstm = LSTM(
            2 * shape.embed_size,
            shape.hidden_size,
            shape.layers,
            dropout=shape.dropout_out if shape.layers > 1 else 0.0,
            batch_first=True,
        )
        self.attention = LuongAttention(
            shape.hidden_size, shape.source_size, shape.output_size, shape.normalised
        )
        self.attention_places = Linear(shape.hidden_size, PLACES)
        self.keys = Linear(shape.source_size, 2 * shape.output_size)
        self.pointer_places = Linear(shape.output_size, PLACES)
        self.vocabulary = Linear(shape.output_size, words)
        self.tagger = Tagger(shape.source_size, symbols.slots, symbols.has_word)
        self.dropout_in = Dropout(shape.dropout_in)
        self.dropout_out = Dropout(shape.dropout_out)

    def forward(self, ids: Tensor, source: Encoding, state: DecoderState | None = None) -> Decoded:
        """Scores what follows each of `ids` (batch, steps), or given a `state`, only the last."""
        steps, state = (1, state) if state else (ids.size(1), self._start(source))
        so_far = Pointers.of(ids, self.words)
        spans = so_far.spans(source.padding.size(1))
        covered = spans.any(1, keepdim=True) if steps == 1 else spans.cumsum(1) > 0
        pointers, is_name = so_far.last(steps), _copyable(source)
        places = pointers.places(covered)
        edges = [*accumulate([self.keys.out_features, self.reads.out_features])]
        keys, reads, regrets = state.keys[0].tensor_split(edges, -1)
        inputs = self._inputs(ids[:, -steps:], pointers, is_name[:, None] & ~covered, reads)
        queries, hidden, cell = self.lstm.step(inputs, state.hidden, state.cell)
        bias = self.attention_places(queries).gather(-1, places)
        output, attention = self.attention(queries, source.states, source.padding, bias)
        output = self.dropout_out(output)
        written = self.vocabulary(output).float()
        written = written.masked_fill(pointers.is_start[..., None], -torch.inf)
        pointed = self._pointer_scores(output, keys, pointers, places)
        scores = torch.cat([written, pointed.masked_fill(~is_name[:, None], -torch.inf)], dim=-1)
        paid = None if self.training else self._disagreement(ids, so_far, covered, regrets.float())
        return Decoded(scores, attention, state._replace(hidden=hidden, cell=cell), paid)

    def tagging_loss(self, ids: Tensor, source: Encoding) -> Tensor:
        """A sum over the source's tokens, given a whole output."""
        tags = self.tagger.tags(ids, Pointers.of(ids, self.words), source.padding.size(1))
        found = self.tagger(source.states).gather(-1, tags[..., None]).squeeze(-1)
        return -found.masked_fill(~_copyable(source), 0).sum()

    def _disagreement(
        self, ids: Tensor, pointers: Pointers, covered: Tensor, regrets: Tensor
    ) -> Tensor:
        """What the tagger adds to the scores of the last steps, at most 0. A name pays for its
        tokens when it ends, and the end of the output for those that were not copied."""
        steps = covered.size(1)
        first_tags, pointers = self.tagger.first_tags(ids, pointers), pointers.last(steps)
        names = span_regrets(regrets, first_tags[:, -steps:], pointers.start)
        written = names.new_zeros(len(ids), steps, self.words)
        written[..., self.eos] = (regrets[:, None, :, 0] * ~covered).sum(-1)
        return torch.cat([written, names * pointers.is_start[..., None]], dim=-1)

    def _start(self, source: Encoding) -> DecoderState:
        cell = torch.stack(self.bridge(source.summary).chunk(self.shape.layers, dim=-1))
        keys = [self.keys(source.states).tanh(), self.reads(source.states)]
        if not self.training:
            tags = self.tagger(source.states)
            regrets = (tags - tags.amax(-1, keepdim=True)).clamp(min=-_MAX_REGRET)
            keys.append((regrets * _copyable(source)[..., None]).to(cell.dtype))
        return DecoderState(cell.tanh(), cell, cell[:1, :, :0], torch.cat(keys, dim=-1)[None])

    def _inputs(self, ids: Tensor, pointers: Pointers, unused: Tensor, reads: Tensor) -> Tensor:
        def at(states: Tensor, positions: Tensor) -> Tensor:
            positions = positions.clamp(0, states.size(1) - 1)
            return states.gather(1, positions[..., None].expand(-1, -1, states.size(-1)))

        pointed, following, remaining = reads.chunk(3, dim=-1)
        is_pointer = ids >= self.words
        last = self.embedding(torch.where(is_pointer, self.words + pointers.is_end, ids))
        last = last + at(pointed, pointers.cursor) * is_pointer[..., None]
        shares = unused.to(reads.dtype) / unused.sum(-1, keepdim=True).clamp(min=1)
        where = at(following, pointers.cursor + 1) + shares @ remaining
        return self.dropout_in(torch.cat([last, where], dim=-1))

    def _pointer_scores(
        self, output: Tensor, keys: Tensor, pointers: Pointers, places: Tensor
    ) -> Tensor:
        starts, ends = (output @ part.transpose(1, 2) for part in keys.chunk(2, dim=-1))
        is_open = pointers.is_start[..., None]
        scores = torch.where(is_open, ends, starts) + self.pointer_places(output).gather(-1, places)
        is_before = torch.arange(keys.size(1), device=keys.device) < pointers.start[..., None]
        return scores.float().masked_fill(is_open & is_before, -torch.inf)


def _copyable(source: Encoding) -> Tensor:
    """(batch, source): false at a sentence's end symbol, and past it."""
    return nn.functional.pad(~source.padding[:, 1:], (0, 1))
