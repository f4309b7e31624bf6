"""Runs a causal language model on many texts at once, reading each shared beginning only once.

The texts form a tree of tokens, which the model sees as one sequence. The attention mask lets
each token see its ancestors alone. A batch would hold the prompt once for each row, and for a
model of 1.7B parameters that is gigabytes.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from fairseq_para.pretrained.loading import cache_argument

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedModel

ROOT = -1
_FULL, _SLIDING = "full_attention", "sliding_attention"


def fits_a_tree(config: "PreTrainedConfig") -> bool:
    """Recurrent and convolutional layers ignore the mask, and GPT-Neo's local ones add to it."""
    has_own_mask = "local" in getattr(config, "attention_layers", ())
    is_plain = _windows(config).keys() <= {_FULL, _SLIDING} and not has_own_mask
    return hasattr(config, "num_attention_heads") and is_plain


def _windows(config: "PreTrainedConfig") -> dict[str, int]:
    """How many tokens each kind of layer sees, where 0 is all."""
    window = getattr(config, "sliding_window", None) or 0
    kinds = getattr(config, "layer_types", None) or [_SLIDING]
    return {kind: window if kind == _SLIDING else 0 for kind in kinds}


class TokenTree:
    def __init__(self, network: "PreTrainedModel") -> None:
        from transformers import DynamicCache

        self._network, self._cache = network, DynamicCache()
        self._children: dict[tuple[int, int], int] = {}
        self._tokens: list[int] = []
        self._paths: dict[int, list[int]] = {ROOT: []}

    def add(self, node: int, tokens: Sequence[int]) -> int:
        """The node that `tokens` lead to from `node`."""
        for token in tokens:
            child = self._children.setdefault((node, token), len(self._tokens))
            if child == len(self._tokens):
                self._tokens.append(token)
                self._paths[child] = [*self._paths[node], child]
            node = child
        return node

    def logits(self, nodes: Sequence[int]) -> Tensor:
        """Of the token after each node. They must all have been added since the last call."""
        start, end = self._cache.get_seq_length(), len(self._tokens)
        self._children.clear()  # A node that has been read gives no logits again.
        paths = [self._paths[node] for node in range(start, end)]
        dtype, device = self._network.dtype, self._network.device
        masks = {}
        for kind, window in _windows(self._network.config.get_text_config()).items():
            mask = torch.full((len(paths), end), torch.finfo(dtype).min, dtype=dtype)
            for row, path in zip(mask, paths, strict=True):
                row[path[-window:]] = 0
            masks[kind] = mask[None, None].to(device)
        kept, rows = (torch.tensor(nodes, device=device) - start).unique(return_inverse=True)
        with torch.no_grad():
            outputs = self._network(
                input_ids=torch.tensor([self._tokens[start:]], device=device),
                attention_mask=masks if len(masks) > 1 else masks[kind],
                position_ids=torch.tensor([[len(path) - 1 for path in paths]], device=device),
                use_cache=True,
                logits_to_keep=kept,
                **{cache_argument(self._network): self._cache},
            )
        return outputs.logits[0].float()[rows].cpu()
