"""Where fairseq's commands run: in half precision on a GPU, and on several workers if asked."""

import os
import shlex
import shutil
import subprocess
import sys
from functools import cache

from fairseq_para.errors import InputError
from fairseq_para.pretrained.choices import EXACT_VARIABLE
from fairseq_para.training.flags import Flags, TrainFlags

LAUNCHER_VARIABLE = "FAIRSEQ_PARA_LAUNCHER"
_USABLE, _ABSENT, _FAULTY = 0, 1, 3  # A cluster's login node often has the driver and no GPU.


def device_flags(flags: TrainFlags) -> Flags:
    """--fp16 where torch can use a GPU, unless the user has chosen a device or a precision."""
    if flags.on_cpu:
        return {"--cpu": True}
    if _has_gpu():
        is_chosen = flags.precision or os.environ.get(EXACT_VARIABLE)
        return {"--fp16": flags.precision == "--fp16" or not is_chosen}
    # fairseq would choose even a card that torch has no kernels for.
    return {"--cpu": _probed() == _FAULTY and not (flags.precision or launcher())}


def worker_flags(flags: TrainFlags) -> Flags:
    """The schedule is that of one worker, and fairseq would give it to each GPU that it sees."""
    if not launcher():
        return {"--distributed-world-size": 1}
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


def _has_gpu() -> bool:
    return _probed() == _USABLE


@cache
def _probed() -> int:
    """Asked in another process, so that this one holds none of the GPU's memory. That takes
    seconds, so first look for the driver."""
    probe = (
        "import sys; from fairseq_para.pretrained.gpu import gpu_fault, has_gpu; "
        f"sys.exit({_USABLE} if has_gpu() else {_FAULTY} if gpu_fault() else {_ABSENT})"
    )
    return subprocess.call([sys.executable, "-c", probe]) if shutil.which("nvidia-smi") else _ABSENT
