"""What a checkpoint keeps of a Hugging Face model beside its weights, so that it loads alone."""

import json
from typing import TYPE_CHECKING

import torch

from fairseq_para.errors import InputError
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.pretrained.loading import ModelKind, from_pretrained

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# These entries of a configuration can name code to fetch and run.
_NEVER_RESTORED = ("auto_map", "implementation", "quantization_config")


def tokenizer_file(choice: ModelChoice) -> str:
    tokenizer = getattr(from_pretrained("AutoTokenizer", choice), "backend_tokenizer", None)
    if tokenizer is None:
        raise InputError(f"{choice.flag} needs a model with a fast tokenizer, not {choice.name}")
    return tokenizer.to_str()


def config_file(network: "PreTrainedModel") -> str:
    return network.config.to_json_string(use_diff=False)


def rebuild(kind: ModelKind, config_text: str) -> "PreTrainedModel":
    """A network of transformers' class `kind`, with weights still to be loaded."""
    import transformers

    def without_code(entries: dict[str, object]) -> dict[str, object]:
        return {k: v for k, v in entries.items() if not any(n in k for n in _NEVER_RESTORED)}

    config = transformers.AutoConfig.for_model(**json.loads(config_text, object_hook=without_code))
    build = getattr(transformers, kind).from_config
    return build(config, trust_remote_code=False, dtype=torch.float32)
