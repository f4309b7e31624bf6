"""The architecture `para_pretrained`: a Hugging Face encoder-decoder such as T5 or BART."""

from argparse import ArgumentParser, Namespace
from typing import Any

from fairseq.data import Dictionary
from fairseq.models import (
    FairseqEncoder,
    FairseqEncoderDecoderModel,
    FairseqIncrementalDecoder,
    register_model,
    register_model_architecture,
)
from torch import Tensor

from fairseq_para.data.model_task import ModelTask
from fairseq_para.data.pieces import PieceIndexer
from fairseq_para.errors import InputError
from fairseq_para.models import presets
from fairseq_para.models.decoders import NetOutput
from fairseq_para.pretrained.choices import COMMONEST_PIECES, GENERATOR, ModelChoice
from fairseq_para.pretrained.generator import PretrainedGenerator, Reading, new_cache
from fairseq_para.pretrained.loading import positions_of
from fairseq_para.registered import PARAPHRASING, PRETRAINED

_MAX_POSITIONS = 1024  # BART's. It also bounds the memory of a model that has no limit.
_OWN_SYMBOLS = 4  # Room for those that open and close an output.


def generator_choice(args: Namespace) -> ModelChoice:
    return ModelChoice(args.pretrained_generator, "--pretrained-generator")


class _Encoder(FairseqEncoder):
    def __init__(self, dictionary: Dictionary, generator: PretrainedGenerator, room: int) -> None:
        super().__init__(dictionary)
        self.generator, self._room = generator, room

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        present: Tensor,
        slot_pieces: Tensor,
        copy_ids: Tensor,
    ) -> Reading:
        has_slot = copy_ids != self.dictionary.pad()
        return self.generator.read(src_tokens, present, slot_pieces, has_slot)

    def reorder_encoder_out(self, encoder_out: Reading, new_order: Tensor) -> Reading:
        # Until a sentence ends, rows move only within their beam, which shares one source.
        is_same = len(new_order) == len(encoder_out.states)
        return encoder_out if is_same else encoder_out.select(new_order)

    def max_positions(self) -> int:
        return self._room


class _Decoder(FairseqIncrementalDecoder):
    def __init__(self, dictionary: Dictionary, generator: PretrainedGenerator, room: int) -> None:
        super().__init__(dictionary)
        self._room = room
        self._score = generator.score  # Not a submodule, or its weights would be saved twice.

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Reading,
        incremental_state: dict[str, Any] | None = None,
    ) -> NetOutput:
        cache = None
        if incremental_state is not None:
            cache = incremental_state.setdefault("cache", new_cache())
            incremental_state["rows"] = len(prev_output_tokens)
        return self._score(prev_output_tokens, encoder_out, cache), {"attn": None}

    def reorder_incremental_state(self, incremental_state: dict[str, Any], order: Tensor) -> None:
        cache = incremental_state["cache"]
        cache.self_attention_cache.reorder_cache(order)
        if len(order) != incremental_state["rows"]:
            cache.cross_attention_cache.reorder_cache(order)

    def max_positions(self) -> int:
        return self._room


@register_model(PRETRAINED)
class ParaPretrained(FairseqEncoderDecoderModel):
    copies = True

    def __init__(self, indexer: PieceIndexer, generator: PretrainedGenerator) -> None:
        positions = min(_MAX_POSITIONS, positions_of(generator.network))
        super().__init__(
            _Encoder(indexer.target, generator, indexer.limit_to(positions)),
            _Decoder(indexer.target, generator, positions - _OWN_SYMBOLS),
        )
        self.pretrained_files = generator.files

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--pretrained-generator", metavar="MODEL", help="a T5 or BART, by name or folder")
        add(
            "--pretrained-pieces",
            type=presets.count,
            metavar="N",
            help="write the tokenizer's first N pieces too, beside the input's and the targets'",
        )
        add("--dropout", type=presets.rate, metavar="P", help="default: the model's own")

    @classmethod
    def build_model(cls, args: Namespace, task: ModelTask) -> "ParaPretrained":
        indexer = getattr(task, "indexer", None)
        if not isinstance(indexer, PieceIndexer):
            raise InputError(f"{PRETRAINED} needs --task {PARAPHRASING}, in decoding too")
        ids = indexer.written_ids(), indexer.opening
        if task.pretrained:
            generator = PretrainedGenerator.rebuild(task.pretrained, *ids)
        else:
            generator = PretrainedGenerator.download(generator_choice(args), *ids)
        if args.dropout is not None:
            generator.set_dropout(args.dropout)
        return cls(indexer, generator).train()

    def half(self) -> "ParaPretrained":
        """T5 overflows in fp16, so the generator chooses its own precision."""
        return self

    def forward(self, prev_output_tokens: Tensor, **source: Tensor) -> NetOutput:
        return self.decoder(prev_output_tokens, self.encoder(**source))

    def make_generation_fast_(self, **kwargs: object) -> None:
        self.encoder.generator.is_for_inference = True
        super().make_generation_fast_(**kwargs)


@register_model_architecture(PRETRAINED, PRETRAINED)
def _fill_in_flags(args: Namespace) -> None:
    args.pretrained_generator = getattr(args, "pretrained_generator", GENERATOR)
    args.pretrained_pieces = getattr(args, "pretrained_pieces", COMMONEST_PIECES)
    args.dropout = getattr(args, "dropout", None)
