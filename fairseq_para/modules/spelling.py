"""Word vectors from letters, so that an unseen or misspelt word is like the words it resembles.

A word's vector is the sum over its hashed letter n-grams (Bojanowski et al. 2017), in lower case.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn

_GRAM_SIZES = (3, 4)
_MAX_LETTERS = 64
_INITIAL_SCALE = 0.1


@lru_cache(maxsize=2**16)
def gram_buckets(word: str, buckets: int) -> tuple[int, ...]:
    """Stored models depend on this hash."""
    marked = f"<{word[:_MAX_LETTERS].lower()}>"
    grams = [marked[i : i + n] for n in _GRAM_SIZES for i in range(len(marked) - n + 1)]
    return tuple(zlib.crc32(gram.encode(errors="replace")) % buckets for gram in [marked, *grams])


class Spelling(nn.Module):
    def __init__(self, buckets: int, size: int) -> None:
        super().__init__()
        self.grams = nn.EmbeddingBag(buckets, size, mode="sum")
        with torch.no_grad():
            self.grams.weight.mul_(_INITIAL_SCALE)

    def forward(self, texts: Sequence[str], hidden: Tensor) -> Tensor:
        """(batch, source, size), and zero past a text's words and where `hidden` is true."""
        numbers: dict[str, int] = {}
        places = np.zeros(hidden.shape, dtype=np.int64)
        for row, text in enumerate(texts):
            words = text.split()
            places[row, : len(words)] = [numbers.setdefault(w, len(numbers) + 1) for w in words]
        bags = [(), *(gram_buckets(word, self.grams.num_embeddings) for word in numbers)]
        sizes = [len(bag) for bag in bags]

        def ids(values: object) -> Tensor:
            return torch.from_numpy(np.asarray(values, dtype=np.int64)).to(hidden.device)

        sums = self.grams(ids([i for bag in bags for i in bag]), ids([0, *accumulate(sizes[:-1])]))
        vectors = sums * ids(sizes).clamp(min=1).rsqrt().to(sums.dtype)[:, None]
        return nn.functional.embedding(ids(places).masked_fill(hidden, 0), vectors)
