"""Word vectors from characters, so that an unseen or misspelt word is like the words it resembles.

A word's vector sums its hashed character n-grams (Bojanowski et al. 2017), in lower case. Many
n-grams tell a word so well that a model learns its values by heart. Its affixes and length do not.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_para.modules.embedding import word_embedding
from fairseq_para.text.tokens import Capitalised, is_word

_PLAIN, _CAPITALISED, _NUMBER, _MARK, _SHAPES = range(1, 6)
_SHARE_IN_LOWER_CASE = 0.25
_GRAM_SIZES = (3, 4)
_MAX_CHARACTERS = 64  # Bounds the work for a URL or a hash.
_LONG_WORD = 8
_INITIAL_SCALE = 0.1  # Below an embedding's, so that untrained n-grams do not drown it.

Spelling = Callable[[str], tuple[int, ...]]  # Stored models depend on these hashes.


class Grams(TypedDict):
    hashes: Tensor  # Those of a batch's distinct words, end to end.
    sizes: Tensor  # Of those words' runs of hashes, after one empty run.
    places: Tensor  # (batch, source): the number of each word's run.
    shapes: Tensor  # (batch, source): see `shape_of`.


@lru_cache(maxsize=2**16)
def gram_hashes(word: str) -> tuple[int, ...]:
    marked = f"<{word[:_MAX_CHARACTERS].lower()}>"
    grams = [marked[i : i + n] for n in _GRAM_SIZES for i in range(len(marked) - n + 1)]
    return _hashed(marked, *grams)


@lru_cache(maxsize=2**16)
def affix_hashes(word: str) -> tuple[int, ...]:
    marked = f"<{word.lower()}>"
    return _hashed(
        marked[:3],
        marked[:6],
        marked[-3:],
        marked[-4:],
        marked[-5:],
        f"len{min(len(word), _LONG_WORD)}",
    )


def _hashed(*grams: str) -> tuple[int, ...]:
    return tuple(zlib.crc32(gram.encode(errors="replace")) for gram in grams)


def shape_of(word: str) -> int:
    if isinstance(word, Capitalised) or word[:1].isupper():
        return _CAPITALISED
    return _NUMBER if word.removeprefix("-")[:1].isdigit() else _PLAIN if is_word(word) else _MARK


def grams_of(rows: Sequence[Sequence[str]], spelling: Spelling = gram_hashes) -> Grams:
    """With a place for each row's end symbol."""
    numbers = dict[str, int]()
    places, shapes = np.zeros((2, len(rows), 1 + max(map(len, rows))), dtype=np.int64)
    for row, words in enumerate(rows):
        places[row, : len(words)] = [numbers.setdefault(word, len(numbers) + 1) for word in words]
        shapes[row, : len(words)] = [*map(shape_of, words)]
    runs = [(), *(spelling(word.removeprefix(" ")) for word in numbers)]
    return {
        "hashes": torch.from_numpy(np.fromiter(chain.from_iterable(runs), np.int64)),
        "sizes": torch.from_numpy(np.fromiter(map(len, runs), np.int64)),
        "places": torch.from_numpy(places),
        "shapes": torch.from_numpy(shapes),
    }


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
        self.embedding = word_embedding(_SHAPES, size, pad=0)

    def forward(self, shapes: Tensor) -> Tensor:
        if self.training:
            is_lower = torch.rand(len(shapes), 1, device=shapes.device) < _SHARE_IN_LOWER_CASE
            shapes = shapes.masked_fill(is_lower & (shapes == _CAPITALISED), _PLAIN)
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
