"""Loads Hugging Face models, and runs them on batches of similar length."""

import inspect
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, overload

import torch

from fairseq_para.errors import InputError
from fairseq_para.modules.layers import speed_up_linear_layers
from fairseq_para.pretrained.choices import EXACT_VARIABLE, REVISIONS, ModelChoice
from fairseq_para.pretrained.distances import skip_impossible_distances
from fairseq_para.pretrained.gpu import first_sentence, gpu_fault, has_gpu
from fairseq_para.pretrained.int8 import has_int8_kernels, use_int8
from fairseq_para.pretrained.precision import has_fast_bfloat16

if TYPE_CHECKING:
    from transformers import (
        BatchEncoding,
        PreTrainedConfig,
        PreTrainedModel,
        PreTrainedTokenizerBase,
    )
    from transformers.utils import ModelOutput

MAX_PIECES = 512  # The positions of BERT and its kin.
_POSITION_LIMITS = [f"max_{part}position_embeddings" for part in ("", "encoder_", "decoder_")]
_BATCH_PIECES = {"cpu": 1024, "cuda": 16_384}  # A CPU gains nothing from larger batches.
_QUOTED_ERROR = 200  # Characters. transformers goes on to list every model that it knows.

ModelKind = Literal[
    "AutoModel",
    "AutoModelForCausalLM",
    "AutoModelForSeq2SeqLM",
    "AutoModelForSequenceClassification",
]


class BatchResult(NamedTuple):
    """One batch of a `FrozenModel`."""

    rows: list[int]
    inputs: "BatchEncoding"
    outputs: "ModelOutput"


def choose_device(name: str | torch.device | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if has_gpu() else "cpu"))
        torch.ones(1, device=device)
    except (AssertionError, RuntimeError) as error:
        cause = gpu_fault() if str(name).startswith("cuda") else ""
        raise InputError(
            f"cannot use the device {name!r}: {cause or first_sentence(error)}"
        ) from error
    return device


@overload
def from_pretrained(kind: Literal["AutoConfig"], choice: ModelChoice) -> "PreTrainedConfig": ...
@overload
def from_pretrained(
    kind: Literal["AutoTokenizer"], choice: ModelChoice
) -> "PreTrainedTokenizerBase": ...
@overload
def from_pretrained(
    kind: ModelKind, choice: ModelChoice, **options: object
) -> "PreTrainedModel": ...
def from_pretrained(kind: str, choice: ModelChoice, **options: object) -> object:
    """`kind` names a class of transformers. A cached copy is used without asking the hub."""
    import transformers  # Takes seconds, which training without rewards must not pay.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for chatty in ("httpx", "httpx2", "huggingface_hub"):
        logging.getLogger(chatty).setLevel(logging.ERROR)

    options["revision"] = REVISIONS.get(choice.name, "main")
    if kind.startswith("AutoModel"):
        options["use_kernels"] = False  # Or on a GPU it fetches code from the hub, and runs it.

    def load(**source: bool) -> object:
        loader = getattr(transformers, kind).from_pretrained
        loaded = loader(choice.name, trust_remote_code=False, **source, **options)
        # Given only a configuration, transformers makes up a tokenizer that knows no word.
        if kind == "AutoTokenizer" and not _knows_words(loaded):
            raise OSError("it has no tokenizer files")
        return loaded

    try:
        try:
            return load(local_files_only=True)
        except (OSError, ValueError):
            if Path(choice.name).exists():
                raise
            return load()
    except Exception as error:  # The hub's client and each file format have different errors.
        cause = str(error).strip().partition("\n")[0][:_QUOTED_ERROR]
        raise InputError(
            f"cannot load the model {choice.name} ({cause}); check the name and the network, "
            f"or give {choice.flag} a local folder"
        ) from error


def _knows_words(tokenizer: "PreTrainedTokenizerBase") -> bool:
    pieces = tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens)
    return any(character.isalnum() for piece in pieces for character in piece)


def positions_of(network: "PreTrainedModel") -> int:
    """How many pieces it can read at once. One with relative positions, as T5, names no limit."""
    config = network.config.get_text_config()
    named = [getattr(config, name, None) or 0 for name in _POSITION_LIMITS]
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    # RoBERTa and its kin count positions from just past the padding id.
    padding = getattr(table, "padding_idx", None)
    unused = 0 if padding is None else padding + 1
    return min((limit - unused for limit in named if limit > 0), default=sys.maxsize)


def max_pieces(network: "PreTrainedModel", tokenizer: "PreTrainedTokenizerBase") -> int:
    return min(MAX_PIECES, positions_of(network), tokenizer.model_max_length)


def cache_argument(network: "PreTrainedModel") -> str:
    """Later versions of transformers have renamed it."""
    is_renamed = "cache" in inspect.signature(network.forward).parameters
    return "cache" if is_renamed else "past_key_values"


def generator_family(choice: ModelChoice) -> str:
    config = from_pretrained("AutoConfig", choice)
    if not config.is_encoder_decoder:
        raise InputError(
            f"{choice.flag} needs an encoder-decoder such as T5 or BART, not {choice.name}"
        )
    return config.model_type


class FrozenModel:
    """Not a torch module, so that no trainer that holds it halves, saves or trains it."""

    def __init__(
        self,
        kind: ModelKind,
        choice: ModelChoice,
        device: str | torch.device | None,
        exact: bool = True,
    ) -> None:
        """Unless `exact`, it runs in bfloat16 where that is fast, or if large in int8."""
        self.device = choose_device(device)
        network = from_pretrained(kind, choice, dtype=torch.float32)
        self.tokenizer = from_pretrained("AutoTokenizer", choice)
        self.max_pieces = max_pieces(network, self.tokenizer)
        self.network = network.eval().requires_grad_(False).to(self.device)
        skip_impossible_distances(self.network)
        in_int8 = choice.int8 or (choice.is_large and not (exact or os.environ.get(EXACT_VARIABLE)))
        if not exact and has_fast_bfloat16(self.device) and (choice.is_large or not choice.int8):
            self.network.bfloat16()
        elif in_int8 and has_int8_kernels(self.device):
            use_int8(self.network.base_model)
        else:
            speed_up_linear_layers(self.network)

    def run(self, *texts: Sequence[str]) -> Iterator[BatchResult]:
        """On sentences, or given two sequences, on pairs."""
        if not texts[0]:
            return
        encoded = self.tokenizer(*map(list, texts), truncation=True, max_length=self.max_pieces)
        for rows in self._batches([len(ids) for ids in encoded["input_ids"]]):
            columns = {key: [values[row] for row in rows] for key, values in encoded.items()}
            inputs = self.tokenizer.pad(columns, return_tensors="pt").to(self.device)
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                outputs = self.network(**inputs)
            yield BatchResult(rows, inputs, outputs)

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        budget = _BATCH_PIECES.get(self.device.type, _BATCH_PIECES["cuda"])
        rows: list[int] = []
        for row in sorted(range(len(lengths)), key=lengths.__getitem__):
            if rows and (len(rows) + 1) * lengths[row] > budget:
                yield rows
                rows = []
            rows.append(row)
        yield rows
