"""torch's linear layer, LSTM and dropout, made faster on a CPU. On a GPU they are unchanged."""

import torch
from torch import Tensor, nn

from fairseq_para.modules.autograd import Context

# torch multiplies matrices with MKL, which leaves AVX-512 unused on AMD. oneDNN uses it on all.
_HAS_WIDE_KERNEL = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
_MIN_MULTIPLICATIONS = 2**23  # Below this, calling oneDNN costs more than it saves.
_ROW_MULTIPLE = 64  # It compiles a kernel for each shape, so shapes must recur.
_LEVELS = 2**16  # The values of a quarter of a 64-bit number.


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


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if (
            _HAS_WIDE_KERNEL
            and inputs.is_cpu
            and inputs.dtype == self.weight.dtype == torch.float32
            and inputs.numel() * self.out_features >= _MIN_MULTIPLICATIONS
            and not torch.is_autocast_enabled("cpu")
        ):
            rows = inputs.reshape(-1, self.in_features)
            if spare := -len(rows) % _ROW_MULTIPLE:
                rows = torch.cat([rows, rows.new_zeros(spare, self.in_features)])
            outputs = _WideLinear.apply(rows, self.weight, self.bias)
            return (outputs[:-spare] if spare else outputs).view(*inputs.shape[:-1], -1)
        return super().forward(inputs)


def speed_up_linear_layers(network: nn.Module) -> None:
    for part in network.modules():
        if type(part) is nn.Linear:
            part.__class__ = Linear


class LSTM(nn.LSTM):
    """For one step, oneDNN takes longer to lay the weights out than to use them."""

    def step(self, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(batch, steps, input) and two of (layers, batch, hidden) -> outputs, and those two."""
        if inputs.size(1) > 1 or self.num_layers > 1 or not inputs.is_cpu:
            outputs, (hidden, cell) = self(inputs, (hidden, cell))
            return outputs, hidden, cell
        hidden, cell = torch.lstm_cell(inputs[:, 0], (hidden[0], cell[0]), *self.all_weights[0])
        return hidden[:, None], hidden[None], cell[None]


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
