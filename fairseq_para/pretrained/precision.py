"""Where bfloat16 is worth using for a pretrained model."""

import os

import torch

EXACT_VARIABLE = "FAIRSEQ_PARA_FP32"


def has_fast_bfloat16(device: torch.device) -> bool:
    """Only hardware that has it built in gains by it. Elsewhere it is many times slower."""
    if os.environ.get(EXACT_VARIABLE):
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_built_in = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and is_built_in()
