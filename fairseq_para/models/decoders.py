"""The decoder of `para_lstm`, in the shape that fairseq's search expects."""

from argparse import Namespace
from typing import TypedDict

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor

from fairseq_para.modules.copying import word_log_probs
from fairseq_para.modules.decoder import CopyDecoder, DecoderShape, DecoderState
from fairseq_para.modules.encoder import Encoding


class Extras(TypedDict, total=False):
    attn: Tensor | None  # (batch, steps, source)
    copy_ids: Tensor | None
    paraphrase_scores: Tensor  # Of the paraphrase decoder.
    embeddings: tuple[Tensor, Tensor]  # Of all sources, and of the paraphrases.


NetOutput = tuple[Tensor, Extras]


def copy_decoder(args: Namespace, dictionary: Dictionary) -> CopyDecoder:
    shape = DecoderShape(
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
    return CopyDecoder(shape, len(dictionary), dictionary.pad(), dictionary.unk())


class Decoder(FairseqIncrementalDecoder):
    """Its output is action scores, which `get_normalized_probs` sums into words."""

    def __init__(self, args: Namespace, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.network = copy_decoder(args, dictionary)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoding,
        incremental_state: dict[str, DecoderState] | None = None,
    ) -> NetOutput:
        state = self.get_incremental_state(incremental_state, "state")
        previous = prev_output_tokens if state is None else prev_output_tokens[:, -1:]
        decoded = self.network(previous, encoder_out, state)
        self.set_incremental_state(incremental_state, "state", decoded.state)
        attention = decoded.attention_scores.detach().softmax(-1)
        return decoded.scores, {"attn": attention, "copy_ids": encoder_out.copy_ids}

    def reorder_incremental_state(
        self, incremental_state: dict[str, DecoderState], order: Tensor
    ) -> None:
        state = self.get_incremental_state(incremental_state, "state")
        if state is not None:
            self.set_incremental_state(incremental_state, "state", state.reorder(order))

    def get_normalized_probs(
        self, net_output: NetOutput, log_probs: bool, sample: object = None
    ) -> Tensor:
        scores, extra = net_output
        words = word_log_probs(torch.log_softmax(scores, dim=-1), extra["copy_ids"])
        return words if log_probs else words.exp()
