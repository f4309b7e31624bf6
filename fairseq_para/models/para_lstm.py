"""The architecture `para_lstm`: one encoder, a target decoder and a paraphrase decoder."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

import torch
from fairseq.models import FairseqEncoderDecoderModel, register_model, register_model_architecture
from torch import Tensor

from fairseq_para.data.folded_task import FoldedTask
from fairseq_para.errors import InputError
from fairseq_para.models import presets
from fairseq_para.models.adapters import Decoder, Encoder, NetOutput, copy_decoder
from fairseq_para.modules.decoder import CopyDecoder
from fairseq_para.modules.encoder import Encoding

_PARAPHRASE_DECODER = "paraphrase_decoder."


@register_model("para_lstm")
class ParaLSTM(FairseqEncoderDecoderModel):
    def __init__(
        self, encoder: Encoder, decoder: Decoder, paraphrase_decoder: CopyDecoder | None
    ) -> None:
        super().__init__(encoder, decoder)
        self.paraphrase_decoder = paraphrase_decoder
        self.copies = decoder.network.shape.copy != "none"

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        presets.add_flags(parser)

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "ParaLSTM":
        if not isinstance(task, FoldedTask):
            raise InputError(
                "para_lstm needs --task paraphrase_multitask or entailment_paraphrase, "
                "in decoding too"
            )
        source, target = task.source_dictionary, task.target_dictionary
        # The paraphrase decoder comes last, so that a seed starts all systems from equal weights.
        return cls(
            Encoder(args, source),
            Decoder(args, target),
            copy_decoder(args, source) if getattr(args, "para_gen_weight", 0) else None,
        )

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        prev_output_tokens: Tensor,
        copy_ids: Tensor | None = None,
        paraphrases: dict[str, Any] | None = None,
        embed_paraphrases: bool = False,
    ) -> NetOutput:
        """The target decoder's scores and extras.

        Given `paraphrases` from `Folding.fold_paraphrases`, the extras also hold
        "paraphrase_scores" if there is a paraphrase decoder, and "embeddings" of x and p if asked.
        """
        extra: dict[str, Any] = {}
        if paraphrases is not None and embed_paraphrases:
            source, embedded = self._encode_together(src_tokens, src_lengths, paraphrases)
            extra["embeddings"] = source.summary[paraphrases["rows"]], embedded
        else:
            source = self.encoder(src_tokens, src_lengths)
        if paraphrases is not None and self.paraphrase_decoder is not None:
            paired = source.select(paraphrases["rows"])._replace(copy_ids=paraphrases["copy_ids"])
            decoded = self.paraphrase_decoder(paraphrases["prev_output_tokens"], paired)
            extra["paraphrase_scores"] = decoded.scores
        scores, target_extra = self.decoder(prev_output_tokens, source._replace(copy_ids=copy_ids))
        return scores, target_extra | extra

    def _encode_together(
        self, tokens: Tensor, lengths: Tensor, paraphrases: dict[str, Any]
    ) -> tuple[Encoding, Tensor]:
        """The encoding of x and the summary of p, from one call of the encoder."""
        rows, width = tokens.shape
        widest = max(width, paraphrases["src_tokens"].size(1))
        pad = partial(torch.nn.functional.pad, value=self.encoder.dictionary.pad())
        stacked = [pad(x, (0, widest - x.size(1))) for x in (tokens, paraphrases["src_tokens"])]
        both = self.encoder(torch.cat(stacked), torch.cat([lengths, paraphrases["src_lengths"]]))
        x = slice(rows), slice(width)
        source = Encoding(
            both.states[x], both.summary[:rows], both.padding[x], both.dropped[x], None
        )
        return source, both.summary[rows:]

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """Let a checkpoint with a paraphrase decoder load into a model without, and the reverse."""
        stored = [key for key in state_dict if key.startswith(_PARAPHRASE_DECODER)]
        if self.paraphrase_decoder is None:
            for key in stored:
                del state_dict[key]
        elif not stored:
            state_dict.update(self.paraphrase_decoder.state_dict(prefix=_PARAPHRASE_DECODER))

    def make_generation_fast_(self, **kwargs: Any) -> None:
        self.paraphrase_decoder = None
        super().make_generation_fast_(**kwargs)


for _name, _preset in presets.PRESETS.items():
    register_model_architecture("para_lstm", _name)(partial(presets.apply_preset, _preset))
