"""What fairseq-train cannot do on the hardware at hand, said before any work is done."""

import multiprocessing
from argparse import Namespace

import torch

from fairseq_para.errors import InputError
from fairseq_para.patches.messages import BF16_REFUSAL
from fairseq_para.pretrained.gpu import gpu_fault, has_gpu


def check_device_and_precision(args: Namespace) -> None:
    if getattr(args, "bf16", False):
        raise InputError(BF16_REFUSAL)
    wants_gpu = not getattr(args, "cpu", False)
    if wants_gpu and torch.cuda.is_available() and (fault := gpu_fault()):
        raise InputError(f"{fault}. Or give --cpu")  # fairseq would choose it all the same.
    on_gpu = wants_gpu and has_gpu()
    flattens = getattr(args, "fp16", False) and not (
        args.memory_efficient_fp16 or args.fp16_no_flatten_grads
    )
    if flattens and not on_gpu:
        raise InputError(
            "--fp16 needs a GPU; on a CPU, leave it out or use --memory-efficient-fp16"
        )


def can_fork_loaders() -> bool:
    """A Mac, and the workers that fairseq starts on several GPUs, spawn their processes. That
    pickles the dataset, whose caches and lazy rows cannot be pickled."""
    default = multiprocessing.get_all_start_methods()[0]
    return (multiprocessing.get_start_method(allow_none=True) or default) == "fork"
