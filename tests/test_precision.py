"""Half precision, and runs that go on in another precision or on another device."""

import json
from argparse import Namespace
from copy import deepcopy

import pytest
import torch
from commands import PLUGIN, TINY, TRAIN, inline, run_fairseq, write
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.optim import AMPOptimizer, MemoryEfficientFP16Optimizer
from toy import toy_rows
from toy_pairs import toy_pairs, write_pairs

from fairseq_para.patches import optimizer_state
from fairseq_para.patches.checkpoints import read_checkpoint
from fairseq_para.patches.messages import _as_mistake
from fairseq_para.pretrained.precision import EXACT_VARIABLE, writer_precision

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # hydra's, in this process.


def configuration(*flags):
    arguments = [*map(str, ["data-bin", *PLUGIN, *TRAIN, "--optimizer", "para_adam", *flags])]
    parsed = options.parse_args_and_arch(options.get_training_parser(), arguments)
    return convert_namespace_to_omegaconf(parsed)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*CUDA is not available")
def test_amp_divides_by_the_loss_scale_once():
    weight = torch.nn.Parameter(torch.zeros(2))
    amp = AMPOptimizer.build_optimizer(configuration("--amp", "--adam-betas", "0.5,0.5"), [weight])
    amp._grad_scaler = torch.amp.GradScaler("cpu", init_scale=128)  # fairseq's is for CUDA alone.
    amp.backward(weight @ torch.tensor([2.0, 4.0]))
    amp.clip_grad_norm(0)
    amp.step()
    assert amp.optimizer.state[weight]["exp_avg"].tolist() == [1, 2]


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*CUDA is not available")
def test_amp_goes_on_from_the_state_of_half_weights():
    half, weight = (torch.nn.Parameter(torch.zeros(2, dtype=x)) for x in (torch.half, torch.float))
    cfg = configuration("--memory-efficient-fp16")
    first = MemoryEfficientFP16Optimizer.build_optimizer(cfg, [half])
    first.backward(half.sum())
    first.step()
    amp = AMPOptimizer.build_optimizer(configuration("--amp"), [weight])
    amp._grad_scaler = torch.amp.GradScaler("cpu", init_scale=128)
    amp.load_state_dict(first.state_dict())
    amp.backward(weight.sum())
    amp.clip_grad_norm(0)
    amp.step()
    assert amp.optimizer.state[weight]["step"] == 2


def test_memory_efficient_moments_are_restored_to_the_weights_device():
    """A pretrained generator keeps fp32 weights under that flag. "meta" stands for a GPU."""
    cfg = configuration("--memory-efficient-fp16")
    weights = [torch.nn.Parameter(torch.ones(2, device=x)) for x in ("cpu", "meta")]
    first, second = (MemoryEfficientFP16Optimizer.build_optimizer(cfg, [x]) for x in weights)
    first.backward(weights[0].sum())
    first.step()
    second.load_state_dict(first.state_dict())
    assert {x.device.type for x in second.optimizer.state[weights[1]].values()} == {"meta"}


def test_moments_are_laid_end_to_end_for_fp16_on_a_gpu_and_back():
    def cfg(fp16):
        common = {"memory_efficient_fp16": False, "fp16_no_flatten_grads": False, "amp": False}
        return Namespace(
            common=Namespace(fp16=fp16, **common), optimizer=Namespace(_name="para_adam")
        )

    weights = [torch.empty(2, 2), torch.empty(1), torch.empty(2)]  # The second has been idle.
    moments = {0: torch.tensor([[1.0, 2], [3, 4]]), 2: torch.tensor([5.0, 6])}
    stored = {
        "state": {n: {"step": torch.tensor(7.0), "exp_avg": x} for n, x in moments.items()},
        "param_groups": [{"params": [0, 1, 2]}],
    }
    state = {"cfg": cfg(False), "optimizer_history": [{}], "last_optimizer_state": stored}
    optimizer_state._lay_out(state, cfg(True), weights)
    assert state["optimizer_history"] == [{"optimizer_name": "FP16Optimizer"}]
    assert stored["state"][0]["exp_avg"].tolist() == [1, 2, 3, 4, 0, 5, 6]
    on_gpu = torch.optim.AdamW([torch.zeros(7)])
    assert stored["param_groups"][0]["params"] == on_gpu.state_dict()["param_groups"][0]["params"]

    optimizer_state._lay_out(state | {"cfg": cfg(True)}, cfg(False), weights)
    assert stored["param_groups"] == [{"params": [0, 1, 2]}]
    expected = deepcopy(moments) | {1: torch.zeros(1)}
    torch.testing.assert_close(
        stored["state"], {n: {"step": 7, "exp_avg": x} for n, x in expected.items()}
    )


@pytest.mark.parametrize(
    ("has_bfloat16", "published", "chosen"),
    [
        (True, torch.half, torch.bfloat16),
        (False, torch.half, torch.half),
        (False, torch.bfloat16, torch.float),
        (False, None, torch.float),
    ],
)
def test_a_writer_gets_fp16_only_if_published_in_it(has_bfloat16, published, chosen, monkeypatch):
    monkeypatch.delenv(EXACT_VARIABLE, raising=False)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: has_bfloat16)
    assert writer_precision(torch.device("cuda"), published) == chosen


def test_a_run_survives_overflows_and_goes_on_in_other_precisions(data_bin, tmp_path):
    def train(updates, *flags):
        flags += ("--optimizer", "para_adam", "--max-update", updates, "--disable-validation")
        printed = run_fairseq("train", data_bin, *TRAIN, *flags, "--save-dir", tmp_path).ok().out
        return printed, read_checkpoint(tmp_path / "checkpoint_last.pt")["last_optimizer_state"]

    printed, _ = train(2, "--memory-efficient-fp16", "--fp16-init-scale", 2**16)
    assert "overflow detected" in printed
    _, state = train(4)
    assert {int(parts["step"]) for parts in state["state"].values()} == {4}
    assert state["param_groups"][0]["fused"]
    _, state = train(5, "--fp16", "--fp16-no-flatten-grads", "--fp16-init-scale", 1)
    assert {int(parts["step"]) for parts in state["state"].values()} == {5}


def test_bf16_is_refused_before_fairseq_looks_for_a_tpu(data_bin, tmp_path):
    flags = [*TRAIN, "--bf16", "--save-dir", tmp_path]
    assert "--bf16 means a TPU" in run_fairseq("train", data_bin, *flags).refusal()
    assert "--bf16 means a TPU" in _as_mistake(ModuleNotFoundError(name="torch_xla"))


@pytest.mark.parametrize("command", ["fit", "fit-paraphraser"])
def test_a_stopped_fit_goes_on_with_other_hardware_flags(command, tmp_path):
    rows, out = tmp_path / "rows.tsv", tmp_path / "out"
    if command == "fit":
        write(rows, map("\t".join, toy_rows(4, seed=1)))
    else:
        write_pairs(rows, toy_pairs(2, seed=1))
    fit = [command, "--train", rows, "--valid", rows, "--out", out]
    fit += [*["--reward-updates", 0] * (command != "fit"), "--", *TINY, "--max-update", 1]
    inline(*fit, "--cpu", "--memory-efficient-fp16", "--fp16-init-scale", 1).ok()
    record = json.loads((out / "model.json").read_text())
    (out / "model.json").write_text(json.dumps(record | {"trained": None}))
    (resumed,) = [x for x in inline(*fit).ok().err.split("\n") if x.startswith("$ fairseq-train")]
    assert "--memory-efficient-fp16" not in resumed
    assert "--fp16-init-scale" not in resumed
    assert "differs in its flags" in inline(*fit, "--lr", 1).refusal()


def test_the_rewards_go_on_with_other_hardware_flags(agreeable, tmp_path):
    pairs, out = write_pairs(tmp_path / "pairs", toy_pairs(1, seed=1)), tmp_path / "out"
    fit = ["fit-paraphraser", "--train", pairs, "--valid", pairs, "--out", out]
    fit += ["--oracle", agreeable, "--similarity-model", agreeable, "--reward-updates", 1]
    fit += ["--", *TINY, "--max-update", 1]
    inline(*fit, "--cpu", "--memory-efficient-fp16", "--fp16-init-scale", 1).ok()
    record = json.loads((out / "model.json").read_text())
    (out / "model.json").write_text(json.dumps(record | {"trained": None}))
    assert "differs in its --reward-updates or flags" in inline(*fit, "--erap-samples", 2).refusal()
    (resumed,) = [x for x in inline(*fit).ok().err.split("\n") if x.startswith("$ fairseq-train")]
    assert "--criterion erap" in resumed
    assert "--memory-efficient-fp16" not in resumed
