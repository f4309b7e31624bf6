"""What autograd hands to a function whose gradient is written out."""

from typing import Protocol

from torch import Tensor


class Context(Protocol):
    """torch's `FunctionCtx`, which does not declare the attributes that `backward` reads."""

    saved_tensors: tuple[Tensor, ...]
    needs_input_grad: tuple[bool, ...]

    def save_for_backward(self, *tensors: Tensor | None) -> None: ...
