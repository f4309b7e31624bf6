"""A Hugging Face encoder-decoder that scores a short list of pieces, and those of its source.

Its scores are laid out as in `copying`: the written pieces, then one for each source position.
Both are rows of the model's output layer, so they are the pretrained scores, with the pieces
that are in neither left out.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.pretrained.files import config_file, rebuild
from fairseq_para.pretrained.loading import cache_argument, from_pretrained
from fairseq_para.pretrained.precision import has_fast_bfloat16

if TYPE_CHECKING:
    from transformers import EncoderDecoderCache, PreTrainedModel

_KIND: Final = "AutoModelForSeq2SeqLM"


class Reading(NamedTuple):
    states: Tensor  # (batch, prompt and source, width)
    present: Tensor  # (batch, prompt and source), false at padding
    copy_pieces: Tensor  # (batch, source): the tokenizer's ids
    copy_vectors: Tensor  # (batch, source, width): their rows of the output layer
    copy_biases: Tensor  # (batch, source): minus infinity where a position cannot be copied
    written_vectors: Tensor  # (written, width), for all of the batch

    def select(self, rows: Tensor) -> "Reading":
        return Reading._make([*(part.index_select(0, rows) for part in self[:-1]), self[-1]])


class PretrainedGenerator(nn.Module):
    """The piece embeddings and the output layer stay frozen: most pieces are in no training text,
    and would be left behind by those that are."""

    written: Tensor
    opening: Tensor
    biases: Tensor

    def __init__(
        self,
        network: "PreTrainedModel",
        is_tied: bool,
        written: Sequence[int],
        opening: Sequence[int],
    ) -> None:
        """`opening` is what the tokenizer puts before any text, such as BART's <s>."""
        super().__init__()
        self.network, self.is_for_inference = network, False
        self.files = {"config": config_file(network), "output_layer": "tied" if is_tied else "own"}
        rows = network.get_output_embeddings().weight.detach()
        self.output_layer = None if is_tied else nn.Parameter(rows.clone(), requires_grad=False)
        biases = getattr(network, "final_logits_bias", torch.zeros(len(rows)))
        self.register_buffer("biases", biases.flatten().clone())
        self.register_buffer("written", torch.tensor(written), persistent=False)
        opening = [network.config.decoder_start_token_id, *opening]
        self.register_buffer("opening", torch.tensor(opening), persistent=False)
        self._cache_name = cache_argument(network)
        _make_it_give_states(network)
        for part in network.modules():
            if isinstance(part, nn.Embedding) and part.num_embeddings == len(rows):
                part.requires_grad_(False)
            if type(getattr(part, "act", None)).__name__ == "NewGELUActivation":
                part.act = nn.GELU("tanh")  # The same function, in one pass.

    @classmethod
    def download(cls, choice: ModelChoice, *ids: Sequence[int]) -> "PretrainedGenerator":
        network = from_pretrained(_KIND, choice, dtype=torch.float32)
        is_tied = network.get_output_embeddings().weight is network.get_input_embeddings().weight
        return cls(network, is_tied, *ids)

    @classmethod
    def rebuild(cls, files: Mapping[str, str], *ids: Sequence[int]) -> "PretrainedGenerator":
        return cls(rebuild(_KIND, files["config"]), files["output_layer"] == "tied", *ids)

    def set_dropout(self, rate: float) -> None:
        for part in self.network.modules():
            if isinstance(part, nn.Dropout):
                part.p = rate
            for name in ("dropout", "activation_dropout"):
                if isinstance(getattr(part, name, None), float):
                    setattr(part, name, rate)

    def read(
        self, pieces: Tensor, present: Tensor, copy_pieces: Tensor, can_copy: Tensor
    ) -> Reading:
        if self.is_for_inference and has_fast_bfloat16(pieces.device):
            for part in self.network.modules():
                if isinstance(part, nn.Linear):
                    part.bfloat16()  # Or each step would cast it again.
        with _mixed_precision(pieces.device):
            encoded = self.network.get_encoder()(input_ids=pieces, attention_mask=present)
        rows = self.output_layer
        if rows is None:
            rows = self.network.get_input_embeddings().weight
        return Reading(
            encoded.last_hidden_state,
            present,
            copy_pieces,
            rows[copy_pieces],
            self.biases[copy_pieces].masked_fill(~can_copy, -torch.inf),
            rows[self.written],
        )

    def score(
        self, previous: Tensor, source: Reading, cache: "EncoderDecoderCache | None" = None
    ) -> Tensor:
        """(batch, steps, actions) for what follows `previous`, whose first id is any start symbol.

        A `cache` from `new_cache` is filled, and then only the last step is scored.
        """
        pieces = self._pieces(previous, source)
        if cache is not None and previous.size(1) > 1:
            pieces = pieces[:, -1:]
        with _mixed_precision(pieces.device):
            states = self.network(
                encoder_outputs=(source.states,),
                attention_mask=source.present,
                decoder_input_ids=pieces,
                use_cache=cache is not None,
                **{self._cache_name: cache},
            ).logits[:, -previous.size(1) :]
            written = states @ source.written_vectors.T
            copied = states @ source.copy_vectors.transpose(1, 2)
        return torch.cat(
            [written + self.biases[self.written], copied + source.copy_biases[:, None]], dim=-1
        )

    def _pieces(self, previous: Tensor, source: Reading) -> Tensor:
        actions, count = previous[:, 1:], len(self.written)
        copied = source.copy_pieces.gather(1, (actions - count).clamp(min=0))
        pieces = torch.where(actions < count, self.written[actions.clamp(max=count - 1)], copied)
        return torch.cat([self.opening.expand(len(previous), -1), pieces], dim=1)


def new_cache() -> "EncoderDecoderCache":
    from transformers import DynamicCache, EncoderDecoderCache

    return EncoderDecoderCache(DynamicCache(), DynamicCache())


def _make_it_give_states(network: "PreTrainedModel") -> None:
    """Its "logits" are then the input of its output layer, scaled as the model scales it."""
    network.set_output_embeddings(nn.Identity())
    if hasattr(network, "final_logits_bias"):
        network.final_logits_bias = torch.zeros(1, 1)


def _mixed_precision(device: torch.device) -> torch.autocast:
    """Never fp16, in which T5 overflows."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))
