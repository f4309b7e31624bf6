"""fairseq resumes a run only in the precision that it began in.

Each precision wraps the optimizer in another class, and --fp16 lays all weights end to end in one
tensor. The optimizer's state means the same in all of them, so it only needs laying out anew.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from fairseq import checkpoint_utils
from fairseq.dataclass.configs import FairseqConfig
from fairseq.optim import OPTIMIZER_REGISTRY
from fairseq.trainer import Trainer
from torch import Tensor

from fairseq_para.patches.checkpoints import Checkpoint

_States = dict[int, dict[str, Any]]  # For each weight's number: its moments, and its step.

_fairseq_load = Trainer.load_checkpoint


class _Layout(NamedTuple):
    class_name: str
    is_flat: bool = False

    @classmethod
    def of(cls, cfg: FairseqConfig) -> "_Layout":
        common = cfg.common
        if common.memory_efficient_fp16:
            return cls("MemoryEfficientFP16Optimizer")
        if common.fp16:
            return cls("FP16Optimizer", not common.fp16_no_flatten_grads)
        inner = OPTIMIZER_REGISTRY[cfg.optimizer._name]
        return cls("AMPOptimizer" if common.amp else inner.__name__)


def resume_in_any_precision() -> None:
    Trainer.load_checkpoint = _load


def _load(
    trainer: Trainer, path: str, reset_optimizer: bool = False, *args: object, **kwargs: object
) -> object:
    read = checkpoint_utils.load_checkpoint_to_cpu

    def read_for_this_run(*args: object, **kwargs: object) -> Checkpoint:
        state = read(*args, **kwargs)
        weights = [*trainer.get_model().parameters(), *trainer.get_criterion().parameters()]
        _lay_out(state, trainer.cfg, [weight for weight in weights if weight.requires_grad])
        return state

    checkpoint_utils.load_checkpoint_to_cpu = read if reset_optimizer else read_for_this_run
    try:
        return _fairseq_load(trainer, path, reset_optimizer, *args, **kwargs)
    finally:
        checkpoint_utils.load_checkpoint_to_cpu = read


def _lay_out(state: Checkpoint, cfg: FairseqConfig, weights: Sequence[Tensor]) -> None:
    """The state of another optimizer is left for fairseq to refuse."""
    stored, then = state.get("last_optimizer_state"), state["cfg"]
    if not stored or then.optimizer._name != cfg.optimizer._name:
        return
    old, new = _Layout.of(then), _Layout.of(cfg)
    if old == new:
        return
    state["optimizer_history"][-1]["optimizer_name"] = new.class_name
    states = stored["state"]
    for parts in states.values():
        if "step" in parts:
            parts["step"] = int(parts["step"])  # Both torch and fairseq take a plain number.
    if old.is_flat != new.is_flat:
        stored["state"] = _joined(states, weights) if new.is_flat else _split(states, weights)
        stored["param_groups"][0]["params"] = [*range(1 if new.is_flat else len(weights))]


def _split(flat: _States, weights: Sequence[Tensor]) -> _States:
    states: _States = {number: {} for number in range(len(weights))} if flat else {}
    for name, whole in flat.get(0, {}).items():
        parts = [whole] * len(weights)
        if torch.is_tensor(whole):
            pieces = whole.split([weight.numel() for weight in weights])
            parts = [
                x.view(weight.shape).clone() for x, weight in zip(pieces, weights, strict=True)
            ]
        for number, part in enumerate(parts):
            states[number][name] = part
    return states


def _joined(states: _States, weights: Sequence[Tensor]) -> _States:
    """A weight that has had no gradient has no state, which is the same as moments of zero."""

    def moment(name: str, number: int) -> Tensor:
        found = states.get(number, {}).get(name)
        return torch.zeros(weights[number].numel()) if found is None else found.flatten()

    furthest = max(states.values(), key=lambda parts: parts.get("step", 0), default={})
    flat = {
        name: torch.cat([moment(name, n) for n in range(len(weights))]) if torch.is_tensor(x) else x
        for name, x in furthest.items()
    }
    return {0: flat} if flat else {}
