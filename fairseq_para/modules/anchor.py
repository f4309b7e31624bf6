"""A frozen copy of the model that policy gradient began with. It shares what is never trained."""

from collections.abc import Mapping
from copy import deepcopy

import torch
from torch import Tensor, nn


class Anchor:
    def __init__(self, weights: dict[str, Tensor] | None = None) -> None:
        """Without the `weights` of an earlier run, it takes those of the first model it sees."""
        self._weights = weights
        self._model: nn.Module | None = None

    @torch.no_grad()
    def scores(self, model: nn.Module, net_input: Mapping[str, object]) -> Tensor:
        if self._model is None:
            self._model = _frozen_copy(model, self._weights)
            trained = {name for name, x in model.named_parameters() if x.requires_grad}
            self._weights = {
                name: x.data for name, x in self._model.named_parameters() if name in trained
            }
        return self._model(**net_input)[0]

    def state_dict(self) -> dict[str, Tensor] | None:
        return self._weights


def _frozen_copy(model: nn.Module, weights: dict[str, Tensor] | None) -> nn.Module:
    shared = {id(x): x for x in model.parameters() if not x.requires_grad}
    copy = deepcopy(model, shared).eval().requires_grad_(False)
    if weights:
        copy.load_state_dict(weights, strict=False)
    for part in copy.modules():
        if isinstance(part, nn.RNNBase):
            part.flatten_parameters()
    return copy
