"""The precision that a pretrained model runs in."""

import os

import torch

from fairseq_para.pretrained.choices import EXACT_VARIABLE


def has_fast_bfloat16(device: torch.device) -> bool:
    """Only hardware that has it built in gains by it. Elsewhere it is many times slower."""
    if os.environ.get(EXACT_VARIABLE):
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_built_in = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and is_built_in()


def writer_precision(device: torch.device, published: torch.dtype | None) -> torch.dtype:
    """For a model of billions of weights. A CPU reads it in bfloat16 to halve its memory.

    Only a model that was published in fp16 is known not to overflow in it, as Gemma 3 does.
    """
    if device.type == "cpu" or has_fast_bfloat16(device):
        return torch.bfloat16
    is_half = published == torch.float16 and not os.environ.get(EXACT_VARIABLE)
    return torch.float16 if is_half else torch.float32
