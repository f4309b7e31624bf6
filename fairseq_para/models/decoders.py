"""The decoder of `para_lstm`, in the shape that fairseq's search expects."""

from argparse import Namespace
from dataclasses import replace
from typing import TypedDict

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor

from fairseq_para.codec.spans import SpanRules, slot_told_by
from fairseq_para.errors import InputError
from fairseq_para.modules.copying import word_log_probs
from fairseq_para.modules.decoder import CopyDecoder
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.recurrence import DecoderShape, DecoderState
from fairseq_para.modules.span_decoder import SpanDecoder, Symbols
from fairseq_para.text.tokens import is_word


class Extras(TypedDict, total=False):
    attn: Tensor | None  # (batch, steps, source)
    copy_ids: Tensor | None
    tagging_loss: Tensor
    disagreement: Tensor  # See `SpanDecoder`.
    paraphrase_scores: Tensor  # Of the paraphrase decoder.
    embeddings: tuple[Tensor, Tensor]  # Of all sources, and of the paraphrases.


NetOutput = tuple[Tensor, Extras]


def _shape(args: Namespace) -> DecoderShape:
    return DecoderShape(
        source_size=2 * args.encoder_hidden_size,
        embed_size=args.decoder_embed_dim,
        hidden_size=args.decoder_hidden_size,
        output_size=args.decoder_out_embed_dim,
        layers=args.decoder_layers,
        dropout_in=args.decoder_dropout_in,
        dropout_out=args.decoder_dropout_out,
        copy=args.copy_attention,
        input_feeding=args.input_feeding,
        normalised=args.layer_norm,
    )


def copy_decoder(args: Namespace, dictionary: Dictionary) -> CopyDecoder:
    """Beside a decoder of spans, one for paraphrases still copies token by token."""
    shape = _shape(args)
    shape = replace(shape, copy="copynet") if shape.copy == "span" else shape
    return CopyDecoder(shape, len(dictionary), dictionary.pad(), dictionary.unk())


def _span_decoder(args: Namespace, dictionary: Dictionary, spans: SpanRules) -> SpanDecoder:
    if args.input_feeding:
        raise InputError("--input-feeding needs another --copy-attention than span")
    told = [*map(slot_told_by, dictionary.symbols)]
    numbers = {slot: number for number, slot in enumerate(spans.slots, 1)}
    slots = [numbers.get(slot, 0) for slot in told]
    symbols = Symbols(dictionary.pad(), dictionary.eos(), slots, [*map(is_word, told)])
    return SpanDecoder(_shape(args), symbols, args.tagger_trust)


class Decoder(FairseqIncrementalDecoder):
    """Its output is action scores, which `get_normalized_probs` sums into words."""

    def __init__(self, args: Namespace, dictionary: Dictionary, spans: SpanRules | None) -> None:
        super().__init__(dictionary)
        if args.copy_attention == "span" and not spans:
            raise InputError("--copy-attention span needs --task paraphrase_multitask")
        self.network: SpanDecoder | CopyDecoder = (
            _span_decoder(args, dictionary, spans) if spans else copy_decoder(args, dictionary)
        )

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoding,
        incremental_state: dict[str, DecoderState] | None = None,
    ) -> NetOutput:
        state = self.get_incremental_state(incremental_state, "state")
        decoded = self.network(prev_output_tokens, encoder_out, state)
        self.set_incremental_state(incremental_state, "state", decoded.state)
        attention = decoded.attention_scores.detach().softmax(-1)
        extra: Extras = {"attn": attention, "copy_ids": decoded.state.prepared.copy_ids}
        if isinstance(self.network, SpanDecoder) and incremental_state is None:
            extra["tagging_loss"] = self.network.tagging_loss(prev_output_tokens, encoder_out)
        if decoded.disagreement is not None:
            extra["disagreement"] = decoded.disagreement
        return decoded.scores, extra

    def reorder_incremental_state(
        self, incremental_state: dict[str, DecoderState], order: Tensor
    ) -> None:
        state = self.get_incremental_state(incremental_state, "state")
        if state is not None:
            self.set_incremental_state(incremental_state, "state", state.reorder(order))

    # fairseq's would look through all of the modules, at each step.
    reorder_incremental_state_scripting = reorder_incremental_state

    def get_normalized_probs(
        self, net_output: NetOutput, log_probs: bool, sample: object = None
    ) -> Tensor:
        scores, extra = net_output
        words = torch.log_softmax(scores, dim=-1)
        if not isinstance(self.network, SpanDecoder):  # Each of its actions has an id of its own.
            words = word_log_probs(words, extra["copy_ids"])
        if "disagreement" in extra:
            words = words + extra["disagreement"]
        return words if log_probs else words.exp()
