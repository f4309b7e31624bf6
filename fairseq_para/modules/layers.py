"""torch's linear layer and dropout, made faster on a CPU. On a GPU they are unchanged."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from fairseq_para.modules.autograd import Context

# torch multiplies matrices with MKL, which leaves AVX-512 unused on AMD. oneDNN uses it on all.
_HAS_WIDE_KERNEL = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
)
_MIN_MULTIPLICATIONS = 2**23  # Below this, calling oneDNN costs more than it saves.
_ROW_MULTIPLE = 64  # It compiles a kernel for each shape, so shapes must recur.
_LEVELS = 2**16  # The values of a quarter of a 64-bit number.

Layer = Callable[[Tensor], Tensor]


def _wide_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _WideLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Context, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _wide_linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Context, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), needs = context.saved_tensors, context.needs_input_grad
        rows = gradient.contiguous()
        return (
            _wide_linear(rows, weight.T) if needs[0] else None,
            _transposed_product(rows, inputs) if needs[1] else None,
            rows.sum(0) if needs[2] else None,
        )


def _transposed_product(first: Tensor, second: Tensor) -> Tensor:
    """firstᵀ·second. The kernel copies its left side, so a far narrower one goes there."""
    if first.size(1) > 2 * second.size(1):
        return _wide_linear(second.T, first.T).T
    return _wide_linear(first.T, second.T)


def runs_in_fp32_on_a_cpu(weight: Tensor) -> bool:
    return weight.is_cpu and weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def _suits_wide_kernel(weight: Tensor) -> bool:
    return _HAS_WIDE_KERNEL and runs_in_fp32_on_a_cpu(weight) and not torch.jit.is_tracing()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if inputs.numel() * weight.size(0) >= _MIN_MULTIPLICATIONS and _suits_wide_kernel(weight):
        rows = inputs.reshape(-1, weight.size(1))
        if spare := -len(rows) % _ROW_MULTIPLE:
            rows = torch.cat([rows, rows.new_zeros(spare, weight.size(1))])
        # Given a slice of a weight, oneDNN takes a kernel that is a hundred times slower.
        outputs = _WideLinear.apply(rows, weight.contiguous(), bias)
        return (outputs[:-spare] if spare else outputs).view(*inputs.shape[:-1], -1)
    return nn.functional.linear(inputs, weight, bias)


def fixed_linear(weight: Tensor, bias: Tensor | None = None) -> Layer:
    """For the steps of a search, where oneDNN would take longer to lay the weight out than to use
    it. This lays it out once. It has no gradient, and pads no rows, since a search has few shapes.
    """
    if not _suits_wide_kernel(weight):
        return partial(linear, weight=weight, bias=bias)
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous())
    return partial(_wide_linear, weight=laid_out, bias=bias)


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


def speed_up_linear_layers(network: nn.Module) -> None:
    for part in network.modules():
        if type(part) is nn.Linear:
            part.__class__ = Linear


class Dropout(nn.Dropout):
    """Drawing the mask is most of the cost, so each random 64-bit number serves four units."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.p):
            return inputs
        if not inputs.is_cpu:
            return super().forward(inputs)
        dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        numbers = torch.empty((inputs.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        levels = numbers.view(torch.int16)[: inputs.numel()].view(inputs.shape)
        kept = levels.float().ge_(dropped - _LEVELS // 2).mul_(_LEVELS / (_LEVELS - dropped))
        return inputs * kept.to(inputs.dtype)
