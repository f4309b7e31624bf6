"""In eval mode, the fast path of fairseq's transformer has no gradient, and runs on the weights
that were last loaded, however they have been trained since."""

from torch import nn


def close_fast_path(model: nn.Module) -> None:
    for part in model.modules():
        if hasattr(part, "can_use_fastpath"):
            setattr(part, "can_use_fastpath", False)  # noqa: B010
