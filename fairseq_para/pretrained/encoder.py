"""A Hugging Face encoder as a part of a model: one state for each word of a text.

Its weights are in the model's checkpoint, and `files` holds the rest, so loading needs no hub.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from fairseq_para.errors import InputError
from fairseq_para.modules.layers import speed_up_linear_layers
from fairseq_para.pretrained import files as pretrained_files
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.pretrained.loading import MAX_PIECES, from_pretrained, positions_of
from fairseq_para.pretrained.precision import has_fast_bfloat16
from fairseq_para.text.word_pieces import piece_shares

if TYPE_CHECKING:
    from tokenizers import Encoding
    from transformers import PreTrainedModel

FLAG = "--pretrained-encoder"
MAX_CACHED_NUMBERS = 2**30  # 2 GB
_LARGEST_STATE = 1024  # MobileBERT's pass the range of fp16, which the cache and other layers use.


def download(name: str) -> tuple["PreTrainedModel", dict[str, str]]:
    """The network, and the files that `rebuild` needs."""
    choice = ModelChoice(name, FLAG)
    network = from_pretrained("AutoModel", choice, dtype=torch.float32)
    if network.config.is_encoder_decoder:
        raise InputError(f"{FLAG} needs an encoder such as BERT, not {name}")
    config = pretrained_files.config_file(network)
    return network, {"config": config, "tokenizer": pretrained_files.tokenizer_file(choice)}


def rebuild(files: Mapping[str, str]) -> "PreTrainedModel":
    return pretrained_files.rebuild("AutoModel", files["config"])


class PretrainedEncoder(nn.Module):
    """Learns `lr_scale` times as fast as the rest of the model. At 0 it is frozen and cached.

    Adam's steps do not depend on a gradient's size, so the weights stay as they are, and `lr_scale`
    times a trained change is added for each use. That needs no second optimiser or schedule, and
    weight decay pulls towards the pretrained weights.
    """

    def __init__(
        self, network: "PreTrainedModel", files: Mapping[str, str], lr_scale: float
    ) -> None:
        from tokenizers import Tokenizer

        super().__init__()
        self.network, self.files, self.lr_scale = network, dict(files), lr_scale
        speed_up_linear_layers(network)
        self.width = network.config.hidden_size
        self.tokenizer = Tokenizer.from_str(files["tokenizer"])
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(MAX_PIECES, positions_of(network)))
        self._cache: dict[str, Tensor] = {}
        self._cache_room = MAX_CACHED_NUMBERS
        pieces = network.get_input_embeddings().weight
        # Most pieces are in no training text, and would be left behind by those that are.
        self._tuned = [
            name
            for name, weight in network.requires_grad_(False).named_parameters()
            if lr_scale and weight is not pieces and "pooler" not in name
        ]
        self.changes = nn.ParameterList(
            nn.Parameter(torch.zeros_like(network.get_parameter(name))) for name in self._tuned
        )

    def train(self, mode: bool = True) -> "PretrainedEncoder":
        return super().train(mode and self.lr_scale > 0)

    def make_generation_fast_(self, **flags: object) -> None:
        self._cache_room = 0

    def forward(self, texts: Sequence[str]) -> Tensor:
        """(batch, words + 1, width): the mean state of each word's pieces, then of all pieces."""
        if self.lr_scale:
            return self._word_states(texts)
        states = {text: self._cache[text] for text in texts if text in self._cache}
        if new := [text for text in dict.fromkeys(texts) if text not in states]:
            for text, padded in zip(new, self._word_states(new).half(), strict=True):
                states[text] = found = padded[: len(text.split()) + 1].clone()
                if self._cache_room >= found.numel():
                    self._cache[text] = found
                    self._cache_room -= found.numel()
        rows = [states[text] for text in texts]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True).to(next(self.parameters()))

    def pair_states(self, first: Sequence[str], second: Sequence[str]) -> Tensor:
        """(pairs, width): the opening symbol's state, with both texts read as one input."""
        return self._run(self.tokenizer.encode_batch(list(zip(first, second, strict=True))))[:, 0]

    def _word_states(self, texts: Sequence[str]) -> Tensor:
        encodings = self.tokenizer.encode_batch(list(texts))
        states = self._run(encodings)
        return torch.from_numpy(piece_shares(texts, encodings)).to(states) @ states

    def _run(self, encodings: Sequence["Encoding"]) -> Tensor:
        device, longest = next(self.parameters()).device, max(map(len, encodings))

        def stacked(field: str, pad: int = 0) -> Tensor:
            rows = [getattr(encoding, field) for encoding in encodings]
            return torch.tensor([row + [pad] * (longest - len(row)) for row in rows], device=device)

        inputs = {
            "input_ids": stacked("ids", self.network.config.pad_token_id or 0),
            "attention_mask": stacked("attention_mask"),
        }
        if getattr(self.network.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = stacked("type_ids")
        # Only in training, so that an answer does not depend on the machine. Never --amp's fp16.
        is_rounded = self.training and has_fast_bfloat16(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=is_rounded):
            found = torch.func.functional_call(self.network, self.tuned_weights(), (), inputs)
        return within_fp16(found.last_hidden_state.to(self.network.dtype))

    def tuned_weights(self) -> dict[str, Tensor]:
        return {
            name: self.network.get_parameter(name).add(change, alpha=self.lr_scale)
            for name, change in zip(self._tuned, self.changes, strict=True)
        }


def within_fp16(states: Tensor) -> Tensor:
    return states / (states.detach().abs().amax(-1, keepdim=True) / _LARGEST_STATE).clamp(min=1)
