"""One step of an LSTM on a CPU, where `nn.LSTM` lays its weights out anew at each call."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from fairseq_para.modules.layers import Layer, fixed_linear, runs_in_fp32_on_a_cpu

State = tuple[Tensor, Tensor]  # The hidden state and the cell, each (layers, rows, size).
Recurrence = Callable[[Tensor, State], tuple[Tensor, State]]


def stepping(lstm: nn.LSTM) -> Recurrence:
    """It takes and gives what `lstm` does, for inputs of (rows, 1, size)."""
    of_input, of_hidden, *biases = lstm.all_weights[0]
    if lstm.num_layers > 1 or not runs_in_fp32_on_a_cpu(of_input):
        return lstm
    if torch.is_grad_enabled():
        return partial(_step_with_gradient, lstm)
    weight = torch.cat([of_input, of_hidden], dim=1)
    return partial(_step_in_place, fixed_linear(weight, torch.add(*biases)))


def _step_with_gradient(lstm: nn.LSTM, inputs: Tensor, state: State) -> tuple[Tensor, State]:
    hidden, cell = torch.lstm_cell(inputs[:, 0], [x[0] for x in state], *lstm.all_weights[0])
    return hidden[:, None], (hidden[None], cell[None])


def _step_in_place(layer: Layer, inputs: Tensor, state: State) -> tuple[Tensor, State]:
    """It uses tanh(x) = 2σ(2x) − 1, since torch's σ is several times as fast as its tanh."""
    hidden, cell = state
    gates = layer(torch.cat([inputs.transpose(0, 1), hidden], dim=-1))
    admit, keep, new, show = gates.chunk(4, dim=-1)
    new.add_(new)
    gates.sigmoid_()
    cell = (keep * cell).addcmul_(admit, new, value=2).sub_(admit)
    hidden = show.neg().addcmul_(show, (cell + cell).sigmoid_(), value=2)
    return hidden.transpose(0, 1), (hidden, cell)
