"""torch's linear layer, LSTM and dropout, made faster on a CPU. On a GPU they are unchanged."""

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
)
_MIN_MULTIPLICATIONS = 2**23  # Below this, calling oneDNN costs more than it saves.
_ROW_MULTIPLE = 64  # It compiles a kernel for each shape, so shapes must recur.
_LEVELS = 2**16  # The values of a quarter of a 64-bit number.

Layer = Callable[[Tensor], Tensor]
LSTMState = tuple[Tensor, Tensor]  # The hidden state and the cell, each (layers, rows, size).
Recurrence = Callable[[Tensor, LSTMState], tuple[Tensor, LSTMState]]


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


def _suits_wide_kernel(weight: Tensor) -> bool:
    is_plain = weight.is_cpu and weight.dtype == torch.float32
    return _HAS_WIDE_KERNEL and is_plain and not torch.is_autocast_enabled("cpu")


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
    it. This lays it out once, and has no gradient."""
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


class _LSTMStep:
    """One step of a one-layer LSTM, for a search. It takes and gives what `nn.LSTM` does."""

    def __init__(self, lstm: nn.LSTM) -> None:
        of_input, of_hidden, *biases = lstm.all_weights[0]
        self._gates = fixed_linear(torch.cat([of_input, of_hidden], dim=1), torch.add(*biases))

    def __call__(self, inputs: Tensor, state: LSTMState) -> tuple[Tensor, LSTMState]:
        hidden, cell = state
        gates = self._gates(torch.cat([inputs.transpose(0, 1), hidden], dim=-1))
        admit, keep, new, show = gates.chunk(4, dim=-1)
        new.add_(new)  # tanh(x) = 2σ(2x) − 1, and torch's σ is several times as fast.
        gates.sigmoid_()
        cell = (keep * cell).addcmul_(admit, new, value=2).sub_(admit)
        hidden = show.neg().addcmul_(show, (cell + cell).sigmoid_(), value=2)
        return hidden.transpose(0, 1), (hidden, cell)


def stepping(lstm: nn.LSTM) -> Recurrence:
    """The quickest way to take one step at a time, with no gradient."""
    weight = lstm.weight_ih_l0
    is_plain = lstm.num_layers == 1 and weight.is_cpu and weight.dtype == torch.float32
    return _LSTMStep(lstm) if is_plain else lstm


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
