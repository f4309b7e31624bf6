"""The optimizer `para_adam`: fairseq's `adam` and its flags, run by torch's fused kernel."""

from collections.abc import Iterable
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig

from fairseq_para.defaults import FUSED_ADAM


@register_optimizer(FUSED_ADAM, dataclass=FairseqAdamConfig)
class FusedAdam(FairseqAdam):
    supports_flat_params = True
    supports_memory_efficient_fp16 = True

    def __init__(self, cfg: Any, params: Iterable[torch.nn.Parameter]) -> None:
        params = list(params)
        if all(weight.dtype == torch.float32 for weight in params):
            FairseqOptimizer.__init__(self, cfg)
            self._optimizer = torch.optim.AdamW(params, **self.optimizer_config, fused=True)
        else:
            super().__init__(cfg, params)  # It keeps the moments of half weights in fp32.
