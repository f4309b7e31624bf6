"""A frozen copy of the model that policy gradient began with."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn


class Anchor:
    def __init__(self, weights: dict[str, Tensor] | None = None) -> None:
        """Without the `weights` of an earlier run, it takes those of the first model it sees."""
        self._weights = weights
        self._model: nn.Module | None = None

    @torch.no_grad()
    def scores(self, model: nn.Module, net_input: dict[str, Any]) -> Tensor:
        if self._model is None:
            self._model = _frozen_copy(model, self._weights)
        return self._model(**net_input)[0]

    def state_dict(self) -> dict[str, Tensor] | None:
        return self._weights if self._model is None else dict(self._model.state_dict())


def _frozen_copy(model: nn.Module, weights: dict[str, Tensor] | None) -> nn.Module:
    copy = deepcopy(model).eval().requires_grad_(False)
    if weights:
        copy.load_state_dict(weights)
    for part in copy.modules():
        if isinstance(part, nn.RNNBase):
            part.flatten_parameters()
    return copy
