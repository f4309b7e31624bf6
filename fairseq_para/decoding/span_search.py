"""torch models as the network of our own search, and fairseq's other searches as its choices."""

from collections.abc import Sequence

import numpy as np
import torch
from fairseq import utils
from fairseq.models import BaseFairseqModel
from fairseq.search import Search
from fairseq.sequence_generator import EnsembleModel
from torch import Tensor

from fairseq_para.answering.search import Choose
from fairseq_para.data.indexer import Indexer, pad_rows
from fairseq_para.text.source import Tokens

Memory = tuple[list[object], list[dict[str, object]]]  # Each model's encoding, and decoder state.


class TorchNetwork:
    def __init__(
        self, models: Sequence[BaseFairseqModel], indexer: Indexer, temperature: float
    ) -> None:
        self._models, self._indexer, self._temperature = EnsembleModel(models), indexer, temperature
        self._models.eval()

    def encode(self, sources: Sequence[Tokens]) -> Memory:
        batch = utils.apply_to_sample(self._on_device, self._indexer.batch(sources, None))
        return self._models.forward_encoder(batch["net_input"]), [{} for _ in self._models.models]

    def step(self, memory: Memory, ids: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        encodings, states = memory
        if rows is not None:
            self._models.reorder_incremental_state(states, self._on_device(torch.from_numpy(rows)))
        previous = self._on_device(torch.from_numpy(ids))
        scores, _ = self._models.forward_decoder(previous, encodings, states, self._temperature)
        return scores.nan_to_num(-torch.inf, neginf=-torch.inf).cpu().numpy()

    def attention(self, source: Tokens, ids: Sequence[int]) -> Tensor:
        """(steps, source): that of the first model, as it writes these ids after the end's."""
        (encoding, *_), _ = self.encode([source])
        previous = self._on_device(pad_rows([[*ids[:-1]]], 0))
        return self._models.single_model.decoder(previous, encoding)[1]["attn"][0]

    def _on_device(self, tensor: Tensor) -> Tensor:
        return tensor.to(next(self._models.parameters()).device)


def choosing_as(search: Search) -> Choose:
    def choose(step: int, scores: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Each row's best moves to its total, since sampling needs a chance in every row.
        best = scores.max(-1, keepdims=True)
        relative = torch.from_numpy(np.where(best > -np.inf, scores - best.clip(min=-1e9), 0))
        so_far = torch.from_numpy(totals[..., None] + best).expand(-1, -1, step + 1).float()
        _, ids, parents = search.step(step, relative, so_far)
        return (parents * bool(step)).numpy(), ids.numpy()

    return choose
