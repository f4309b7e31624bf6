"""Word vectors from characters, so that an unseen or misspelt word is like the words it resembles.

A word's vector sums its hashed character n-grams (Bojanowski et al. 2017), in lower case.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor, nn

_GRAM_SIZES = (3, 4)
_MAX_CHARACTERS = 64  # Bounds the work for a URL or a hash.
_INITIAL_SCALE = 0.1  # Below an embedding's, so that untrained n-grams do not drown it.


class Grams(TypedDict):
    hashes: Tensor  # Those of a batch's distinct words, end to end.
    sizes: Tensor  # Of those words' runs of hashes, after one empty run.
    places: Tensor  # (batch, source): the number of each word's run.


@lru_cache(maxsize=2**16)
def gram_hashes(word: str) -> tuple[int, ...]:
    """Stored models depend on this hash."""
    marked = f"<{word[:_MAX_CHARACTERS].lower()}>"
    grams = [marked[i : i + n] for n in _GRAM_SIZES for i in range(len(marked) - n + 1)]
    return tuple(zlib.crc32(gram.encode(errors="replace")) for gram in [marked, *grams])


def grams_of(texts: Sequence[str]) -> Grams:
    """With a place for each text's end symbol."""
    rows, numbers = [text.split() for text in texts], dict[str, int]()
    places = np.zeros((len(rows), 1 + max(map(len, rows))), dtype=np.int64)
    for row, words in enumerate(rows):
        places[row, : len(words)] = [numbers.setdefault(word, len(numbers) + 1) for word in words]
    runs = [(), *map(gram_hashes, numbers)]
    return {
        "hashes": torch.from_numpy(np.fromiter(chain.from_iterable(runs), np.int64)),
        "sizes": torch.from_numpy(np.fromiter(map(len, runs), np.int64)),
        "places": torch.from_numpy(places),
    }


def stack_grams(first: Grams, second: Grams) -> Grams:
    """Those of one batch that holds the rows of both."""
    width = max(first["places"].size(1), second["places"].size(1))
    above, below = (
        nn.functional.pad(x["places"], (0, width - x["places"].size(1))) for x in (first, second)
    )
    return {
        "hashes": torch.cat([first["hashes"], second["hashes"]]),
        "sizes": torch.cat([first["sizes"], second["sizes"]]),
        "places": torch.cat([above, below + len(first["sizes"])]),
    }


class CharNgrams(nn.Module):
    def __init__(self, buckets: int, size: int) -> None:
        super().__init__()
        self.grams = nn.EmbeddingBag(buckets, size, mode="sum")
        with torch.no_grad():
            self.grams.weight.mul_(_INITIAL_SCALE)

    def forward(self, grams: Grams, hidden: Tensor) -> Tensor:
        """(batch, source, size), and zero past a text's words and where `hidden` is true."""
        sizes = grams["sizes"]
        sums = self.grams(grams["hashes"] % self.grams.num_embeddings, sizes.cumsum(0) - sizes)
        vectors = sums * sizes.clamp(min=1).rsqrt().to(sums.dtype)[:, None]
        return nn.functional.embedding(grams["places"].masked_fill(hidden, 0), vectors)
