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
_PLAIN_LAYERS = {"full_attention", "sliding_attention"}


def fits_a_tree(config: "PreTrainedConfig") -> bool:
    """Recurrent and convolutional layers ignore the mask, and would mix the texts."""
    layers = getattr(config, "layer_types", None) or ()
    return hasattr(config, "num_attention_heads") and {*layers} <= _PLAIN_LAYERS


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
        paths = [self._paths[node] for node in range(start, end)]
        dtype, device = self._network.dtype, self._network.device
        mask = torch.full((len(paths), end), torch.finfo(dtype).min, dtype=dtype)
        for row, path in zip(mask, paths, strict=True):
            row[path] = 0
        kept, rows = (torch.tensor(nodes, device=device) - start).unique(return_inverse=True)
        with torch.no_grad():
            outputs = self._network(
                input_ids=torch.tensor([self._tokens[start:]], device=device),
                attention_mask=mask[None, None].to(device),
                position_ids=torch.tensor([[len(path) - 1 for path in paths]], device=device),
                use_cache=True,
                logits_to_keep=kept,
                **{cache_argument(self._network): self._cache},
            )
        return outputs.logits[0].float()[rows].cpu()
