"""What a model reads of a word beside its id: hashed character n-grams, and its shape.

Many n-grams tell a word so well that a model learns its values by heart. Its affixes and length do
not. Stored models depend on these hashes.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from fairseq_para.text.tokens import Capitalised, is_word

PLAIN, CAPITALISED, _NUMBER, _MARK, SHAPES = range(1, 6)
_GRAM_SIZES = (3, 4)
_MAX_CHARACTERS = 64  # Bounds the work for a URL or a hash.
_LONG_WORD = 8

Spelling = Callable[[str], tuple[int, ...]]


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
        return CAPITALISED
    return _NUMBER if word.removeprefix("-")[:1].isdigit() else PLAIN if is_word(word) else _MARK


def spelled_out(rows: Sequence[Sequence[str]], spelling: Spelling) -> dict[str, np.ndarray]:
    """The fields of `Grams`, with a place for each row's end symbol."""
    numbers = dict[str, int]()
    places, shapes = np.zeros((2, len(rows), 1 + max(map(len, rows))), dtype=np.int64)
    for row, words in enumerate(rows):
        places[row, : len(words)] = [numbers.setdefault(word, len(numbers) + 1) for word in words]
        shapes[row, : len(words)] = [*map(shape_of, words)]
    runs = [(), *(spelling(word.removeprefix(" ")) for word in numbers)]
    return {
        "hashes": np.fromiter(chain.from_iterable(runs), np.int64),
        "sizes": np.fromiter(map(len, runs), np.int64),
        "places": places,
        "shapes": shapes,
    }
