"""Runs a pretrained model's linear layers in int8, on an x86 CPU.

torch's own dynamic quantisation gives all tokens one scale. These models have a few huge
activations, which would round the rest to zero. So each token is scaled by itself here.
"""

import math
import warnings

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_LEVELS, _ROTATED_FEATURES = 127, 64


def has_int8_kernels(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.quantized.engine in ("x86", "fbgemm")


class Int8Linear(nn.Module):
    """Inputs and weights are turned by one rotation, as in QuaRot.

    That leaves their product as it is, and spreads a huge feature over its neighbours.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        size = math.gcd(layer.in_features, _ROTATED_FEATURES)
        self._rotation = torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)
        (levels, scales), self.bias = self._in_levels(layer.weight.detach()), layer.bias
        zeros = torch.zeros(len(levels), dtype=torch.long)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Deprecated, but torch has nothing else built in.
            rounded = torch._make_per_channel_quantized_tensor(
                levels.round_().to(torch.int8), scales[:, 0].double(), zeros, 0
            )
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)

    def forward(self, inputs: Tensor) -> Tensor:
        levels, scales = self._in_levels(inputs)
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        outputs = multiply(levels, 1.0, _LEVELS + 1, self._packed).mul_(scales)
        outputs = outputs if self.bias is None else outputs + self.bias
        return outputs.unflatten(0, inputs.shape[:-1])

    def _in_levels(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Rotated rows that reach `_LEVELS`, and the scale of each."""
        blocks = values.float().reshape(-1, len(self._rotation))
        rows = (blocks @ self._rotation).view(-1, values.size(-1))
        scales = rows.abs().amax(1, keepdim=True).clamp(min=torch.finfo().eps) / _LEVELS
        return rows.div_(scales), scales


def use_int8(network: nn.Module) -> None:
    """The other weights become fp32. Layers go one by one, so the model is never held twice."""
    for parent in [x for x in network.modules() if not isinstance(x, nn.Linear)]:
        for name in [name for name, x in parent.named_children() if type(x) is nn.Linear]:
            setattr(parent, name, Int8Linear(getattr(parent, name)))
    network.float()
