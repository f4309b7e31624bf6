"""Spares DeBERTa the relative positions that a short text cannot have.

Each of its layers scores every token against all 512 of them, which takes nearly half of its time.
"""

from typing import Any

from torch import Tensor, nn


def skip_impossible_distances(network: nn.Module) -> None:
    """The answers stay the same. Other models are left as they are."""
    for attention in (x for x in network.modules() if hasattr(x, "pos_ebd_size")):
        attention.register_forward_pre_hook(_keep_nearest, with_kwargs=True)


def _keep_nearest(attention: Any, inputs: tuple[Tensor, ...], named: dict[str, Any]) -> Any:
    if (table := named.get("rel_embeddings")) is not None:
        middle = len(table) // 2
        attention.pos_ebd_size = reach = min(middle, inputs[0].size(1))
        named["rel_embeddings"] = table[middle - reach : middle + reach]
    return inputs, named
