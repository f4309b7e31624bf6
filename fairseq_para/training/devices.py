"""Where fairseq's commands run: in half precision on a GPU, and on several workers if asked."""

import os
import shlex
import shutil
import subprocess
import sys
from functools import cache

from fairseq_para.errors import InputError
from fairseq_para.training.flags import Flags, TrainFlags

LAUNCHER_VARIABLE = "FAIRSEQ_PARA_LAUNCHER"


def device_flags(flags: TrainFlags) -> Flags:
    """--fp16 where torch sees a GPU, unless `flags` choose a device or another precision."""
    if flags.on_cpu:
        return {"--cpu": True}
    return {"--fp16": True} if flags.precision in (None, "--fp16") and _has_gpu() else {}


def worker_flags(flags: TrainFlags) -> Flags:
    """For training under a launcher, with the schedule of one worker."""
    if not launcher():
        return {}
    # A cluster's login node has no GPU of its own, so a user's precision stands for one.
    if not flags.on_cpu and (flags.precision or _has_gpu()):
        return {"--split-batches": True}
    return {"--split-batches": True, "--distributed-backend": "gloo", "--ddp-backend": "legacy_ddp"}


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
