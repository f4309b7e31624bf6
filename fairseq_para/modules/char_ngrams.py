"""Word vectors from characters, so that an unseen or misspelt word is like the words it resembles.

A word's vector sums its hashed character n-grams (Bojanowski et al. 2017), in lower case.
"""

from collections.abc import Sequence
from typing import TypedDict, cast

import torch
from torch import Tensor, nn

from fairseq_para.modules.embedding import word_embedding
from fairseq_para.text.spelling import (
    CAPITALISED,
    PLAIN,
    SHAPES,
    Spelling,
    gram_hashes,
    spelled_out,
)

_SHARE_IN_LOWER_CASE = 0.25
_INITIAL_SCALE = 0.1  # Below an embedding's, so that untrained n-grams do not drown it.


class Grams(TypedDict):
    hashes: Tensor  # Those of a batch's distinct words, end to end.
    sizes: Tensor  # Of those words' runs of hashes, after one empty run.
    places: Tensor  # (batch, source): the number of each word's run.
    shapes: Tensor  # (batch, source): see `spelling.shape_of`.


def grams_of(rows: Sequence[Sequence[str]], spelling: Spelling = gram_hashes) -> Grams:
    arrays = spelled_out(rows, spelling)
    return cast(Grams, {name: torch.from_numpy(array) for name, array in arrays.items()})


def stack_grams(first: Grams, second: Grams) -> Grams:
    """Those of one batch that holds the rows of both."""
    width = max(first["places"].size(1), second["places"].size(1))

    def padded(part: Tensor) -> Tensor:
        return nn.functional.pad(part, (0, width - part.size(1)))

    return {
        "hashes": torch.cat([first["hashes"], second["hashes"]]),
        "sizes": torch.cat([first["sizes"], second["sizes"]]),
        "places": torch.cat(
            [padded(first["places"]), padded(second["places"]) + len(first["sizes"])]
        ),
        "shapes": torch.cat([padded(first["shapes"]), padded(second["shapes"])]),
    }


class WordShapes(nn.Module):
    """A vector for a word's shape. Some training rows hide their capitals, as many users do."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.embedding = word_embedding(SHAPES, size, pad=0)

    def forward(self, shapes: Tensor) -> Tensor:
        if self.training:
            is_lower = torch.rand(len(shapes), 1, device=shapes.device) < _SHARE_IN_LOWER_CASE
            shapes = shapes.masked_fill(is_lower & (shapes == CAPITALISED), PLAIN)
        return self.embedding(shapes)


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
