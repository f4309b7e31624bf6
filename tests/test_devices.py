"""GPUs and several workers. The tests that need CUDA skip without it."""

import json
import math
import sys
from contextlib import nullcontext
from functools import partial

import pytest
import torch
from commands import JOINT, PARAPHRASING, PLUGIN, TINY, TRAIN, TWO_WORKERS, para, run, write
from fairseq import options, tasks, utils
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from toy import UNSEEN, toy_rows

import fairseq_para
from fairseq_para.errors import CommandFailed
from fairseq_para.training.commands import Command
from fairseq_para.training.logs import learning_curves

# Asked in another process, since a fork of one that has touched CUDA cannot train.
HAS_CUDA = not run(sys.executable, "-c", "import torch; assert torch.cuda.is_available()").status
needs_cuda = pytest.mark.skipif(not HAS_CUDA, reason="needs a CUDA GPU")
ON_GPU = [flag for flag in TRAIN if flag != "--cpu"]
ALL_PARTS = [*JOINT, "--para-contrast-weight", 1, "--spelling-buckets", 64]
ALL_PARTS += ["--label-smoothing", 0.1]
LAUNCHED = {"FAIRSEQ_PARA_LAUNCHER": " ".join(map(str, TWO_WORKERS)), "GLOO_SOCKET_IFNAME": "lo"}


def training_step(data_bin, device, half=False):
    arguments = [*map(str, [data_bin, *PLUGIN, *ON_GPU, *ALL_PARTS])]
    args = options.parse_args_and_arch(options.get_training_parser(), arguments)
    task = tasks.setup_task(args)
    model, criterion = task.build_model(args).to(device), task.build_criterion(args)
    model = model.half() if half else model
    task.load_dataset("train")
    batch = task.dataset("train").collater(range(16))["model_input"]
    batch = utils.apply_to_sample(lambda tensor: tensor.to(device), batch)
    return lambda: criterion(model, batch)[0].backward()


class HostTensors(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.users, self.operations = [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        tensors = [x for x in tree_leaves([args, kwargs, result]) if torch.is_tensor(x)]
        self.users += [operation for x in tensors if x.is_cpu and x.dim() and x.numel()]
        self.operations += 1
        return result


def test_a_training_step_reads_no_value_and_makes_no_host_tensor(data_bin, monkeypatch):
    """Tensors on the device "meta" hold no values, so whatever would wait for one fails."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # It has none.
    step = training_step(data_bin, "meta")
    with HostTensors() as seen:
        step()
    assert seen.operations > 500
    assert seen.users == []


def test_fit_trains_on_two_workers_under_a_launcher(tmp_path):
    train = write(tmp_path / "train.tsv", map("\t".join, toy_rows(60, seed=1)))
    test = write(tmp_path / "test.tsv", map("\t".join, UNSEEN))
    fit = partial(para, "fit", "--train", train, "--test", test, "--out", env=LAUNCHED)
    printed = fit(tmp_path / "model", "--", *TINY, "--cpu", "--max-update", 300).ok()
    assert "--no-python fairseq-train" in printed.err
    log = (tmp_path / "model/logs/train.log").read_text()
    assert "training on 2 devices" in log
    assert 16 < max(learning_curves(log.splitlines())["train_bsz"].values()) <= 32
    assert json.loads((tmp_path / "model/metrics.json").read_text())["exact_match"] > 80
    assert "negative" in fit(tmp_path / "bad", "--", "--cpu", "--para-gen-weight=-1").refusal()


@pytest.mark.parametrize(
    "variables",
    [
        {"FAIRSEQ_PARA_LAUNCHER": "no-such-launcher"},
        {"TORCHELASTIC_RUN_ID": "a", "WORLD_SIZE": "2"},
    ],
)
def test_a_wrong_way_to_launch_is_refused_before_anything_is_written(tmp_path, variables):
    rows = write(tmp_path / "rows.tsv", ["a\tx"])
    refusal = para("fit", "--train", rows, "--out", tmp_path / "out", env=variables).refusal()
    assert "FAIRSEQ_PARA_LAUNCHER=" in refusal
    assert list(tmp_path.iterdir()) == [rows]


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        (
            "srun: error: no such partition\nsee the manual\n",
            "says: srun: error: no such partition",
        ),
        (
            "[rank1]: RuntimeError: out of memory\nerrors.ChildFailedError: \n=====\nRoot Cause\n",
            "says: [rank1]: RuntimeError: out of memory",
        ),
        ("traceback : Signal 9 (SIGKILL) received\n=====\n", "Signal 9 (SIGKILL) received"),
    ],
)
def test_a_launcher_that_fails_has_its_error_shown(tmp_path, printed, shown):
    launcher = [sys.executable, "-c", f"import sys; sys.exit({printed!r})"]
    with pytest.raises(CommandFailed) as failure:
        Command("train", [], launcher=launcher).run(tmp_path / "log")
    assert str(failure.value).endswith(shown)


def on_gpu(name, *arguments):
    result = run(f"fairseq-{name}", *arguments).ok()
    assert "not part of single contiguous chunk" not in result.err  # cuDNN's weights stay flat.
    return result


@needs_cuda
def test_a_training_step_never_waits_for_the_gpu(data_bin):
    program = f"""
import torch, test_devices
step = test_devices.training_step({str(data_bin)!r}, "cuda", half=True)
step()
torch.cuda.set_sync_debug_mode("error")
step()
"""
    run(sys.executable, "-c", program, cwd=__file__.rpartition("/")[0]).ok()


@needs_cuda
@pytest.mark.parametrize("precision", ["--fp16", "--memory-efficient-fp16", "--amp"])
def test_a_gpu_learns_and_decodes_as_the_cpu_does(data_bin, tmp_path, precision):
    flags = [*ON_GPU, *ALL_PARTS, "--optimizer", "para_adam", "--max-epoch", 20, precision]
    flags += ["--distributed-world-size", 1, "--save-dir", tmp_path]
    assert on_gpu("train", data_bin, *PLUGIN, *flags).curve("valid_exact_match")[-1] == 100
    path = tmp_path / "checkpoint_last.pt"
    outputs = on_gpu("generate", data_bin, *PLUGIN, "--path", path, "--fp16").best()
    assert outputs == fairseq_para.load(path, device="cpu").predict([row[0] for row in UNSEEN])


@needs_cuda
def test_rewards_train_in_fp16_on_a_gpu(pair_bin, paraphraser, agreeable, tmp_path):
    flags = [*ON_GPU, "--criterion", "erap", "--finetune-from-model", paraphraser, "--fp16"]
    flags += ["--erap-oracle", agreeable, "--erap-similarity-model", agreeable]
    flags += ["--fp16-init-scale", 4, "--max-update", 3, "--log-interval", 1]
    flags += ["--distributed-world-size", 1, "--save-dir", tmp_path]
    log = on_gpu("train", pair_bin, *PARAPHRASING, *flags)
    assert [math.isfinite(x) for x in log.curve("gnorm")] == [True] * 3
    assert max(log.curve("reward")) > 0
