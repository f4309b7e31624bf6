"""Where fairseq's commands run: in half precision on a GPU, and on several workers if asked."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache

from fairseq_para.errors import InputError
from fairseq_para.training.schedule import Flags

LAUNCHER_VARIABLE = "FAIRSEQ_PARA_LAUNCHER"


def device_flags(arguments: Sequence[str]) -> Flags:
    """--fp16 where torch sees a GPU, unless a user's `arguments` choose a device or precision."""
    if "--cpu" in arguments:
        return {"--cpu": True}
    if {"--amp", "--bf16"}.intersection(arguments):
        return {}
    return {"--fp16": True} if _has_gpu() else {}


def worker_flags(arguments: Sequence[str]) -> Flags:
    """For training under a launcher, with the schedule of one worker."""
    if not launcher():
        return {}
    flags: Flags = {"--split-batches": True}
    # A cluster's login node has no GPU of its own, so a user's precision stands for one.
    if "--cpu" not in arguments and ({"--fp16", "--amp", "--bf16"} & {*arguments} or _has_gpu()):
        return flags
    return flags | {"--distributed-backend": "gloo", "--ddp-backend": "legacy_ddp"}


def launcher() -> list[str]:
    """What goes before fairseq-train, such as `torchrun --nproc-per-node 4 --no-python`."""
    example = f'{LAUNCHER_VARIABLE}="torchrun --standalone --nproc-per-node 4"'
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1":
        raise InputError(f"run this command once and not under torchrun, with {example}")
    try:
        words = shlex.split(os.environ.get(LAUNCHER_VARIABLE, ""))
    except ValueError as error:
        raise InputError(f"{LAUNCHER_VARIABLE} has an open quote; write {example}") from error
    if not words:
        return []
    path = os.pathsep.join([os.environ.get("PATH", ""), os.path.dirname(sys.executable)])
    if not (program := shutil.which(words[0], path=path)):
        raise InputError(f"{LAUNCHER_VARIABLE} names no program; write {example}")
    return [words[0] if shutil.which(words[0]) else program, *words[1:], "--no-python"]


@cache
def _has_gpu() -> bool:
    # Asking torch takes seconds, so first look for the driver.
    probe = [sys.executable, "-c", "import sys, torch; sys.exit(not torch.cuda.is_available())"]
    return bool(shutil.which("nvidia-smi")) and not subprocess.run(probe, check=False).returncode
