"""Whether torch can use the machine's GPU, and if not, why."""

import os
import re
import shutil
import subprocess
import warnings
from functools import cache

import torch

from fairseq_para.progress import note

_QUOTED_ERROR = 160  # Characters.


@cache
def has_gpu() -> bool:
    """Warns if there is one that torch cannot use."""
    if fault := gpu_fault():
        note(f"warning: running on the CPU, since {fault}")
    return not fault and torch.cuda.is_available()


def gpu_fault() -> str:
    """Empty if the GPU works, or if there is none."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if not (torch.cuda.is_available() or _driver_lists_a_gpu()):
            return ""
        try:
            # torch calls a card available even if it was built with no kernels for it.
            torch.ones(1, device="cuda").item()
        except (AssertionError, RuntimeError) as error:
            cause = first_sentence(error)
            return (
                f"torch {torch.__version__} cannot use this machine's GPU ({cause}). Unless that "
                "is busy, install a build of torch that suits it from "
                "https://pytorch.org/get-started: a V100, or a driver before 580, needs the one "
                "for CUDA 12.6"
            )
    return ""


def first_sentence(error: Exception) -> str:
    """torch goes on with advice on debugging."""
    return re.split(r"\n|\. ", str(error).strip())[0][:_QUOTED_ERROR]


def _driver_lists_a_gpu() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden or not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False)
    return listing.stdout.startswith(b"GPU")
