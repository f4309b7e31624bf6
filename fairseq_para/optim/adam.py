"""The optimizer `para_adam`: fairseq's `adam` and its flags, run by torch's fused kernel."""

from collections.abc import Callable, Iterable
from inspect import unwrap
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from torch import Tensor

from fairseq_para.registered import FUSED_ADAM

_CLIP_EPSILON = 1e-6  # fairseq's, so that both clip alike.


class _UncompiledAdamW(torch.optim.AdamW):
    """torch hides these methods from its compiler, which it takes over a second to import."""

    add_param_group = unwrap(torch.optim.AdamW.add_param_group)
    state_dict = unwrap(torch.optim.AdamW.state_dict)
    zero_grad = unwrap(torch.optim.AdamW.zero_grad)
    step = torch.no_grad()(unwrap(torch.optim.AdamW.step))
    # Or --memory-efficient-fp16 puts a resumed run's moments back on the CPU, where they were read.
    disable_mem_eff_fp16_loading_hack = True

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """torch takes its settings from the state, which fairseq's Adam may have written."""
        for group in state_dict["param_groups"]:
            group["fused"] = True
        unwrap(torch.optim.AdamW.load_state_dict)(self, state_dict)


@register_optimizer(FUSED_ADAM, dataclass=FairseqAdamConfig)
class FusedAdam(FairseqAdam):
    supports_flat_params = True
    supports_memory_efficient_fp16 = True

    def __init__(self, cfg: FairseqAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        params = list(params)
        if all(weight.dtype == torch.float32 for weight in params):
            FairseqOptimizer.__init__(self, cfg)
            self._optimizer = _UncompiledAdamW(params, **self.optimizer_config, fused=True)
        else:
            super().__init__(cfg, params)  # It keeps the moments of half weights in fp32.

    def multiply_grads(self, factor: float | Tensor) -> None:
        if gradients := self._gradients():
            if isinstance(factor, Tensor):
                factor = factor.reshape(()).to(gradients[0].device)
            torch._foreach_mul_(gradients, factor)

    def clip_grad_norm(
        self, max_norm: float, aggregate_norm_fn: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        gradients = self._gradients()
        if aggregate_norm_fn or not gradients or not gradients[0].is_cpu or self._is_half():
            return super().clip_grad_norm(max_norm, aggregate_norm_fn)
        # On a CPU, a dot product is several times as fast as a norm, and asking costs nothing.
        norm = torch.stack([flat @ flat for flat in map(torch.flatten, gradients)]).sum().sqrt()
        if 0 < max_norm < norm:
            self.multiply_grads(max_norm / (norm + _CLIP_EPSILON))
        return norm

    def _is_half(self) -> bool:
        return not isinstance(self._optimizer, _UncompiledAdamW)

    def _gradients(self) -> list[Tensor]:
        return [weight.grad for weight in self.params if weight.grad is not None]
