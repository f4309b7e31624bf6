"""Which pieces of a pretrained tokenizer make up each word of a text."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from tokenizers import Encoding


def piece_shares(texts: Sequence[str], encodings: Sequence["Encoding"]) -> np.ndarray:
    """(texts, words + 1, pieces): weights for the mean of each word's pieces, then of all."""
    words = 1 + max(len(text.split()) for text in texts)
    shares = np.zeros((len(texts), words, max(map(len, encodings))), np.float32)
    for row, (text, encoding) in enumerate(zip(texts, encodings, strict=True)):
        ends = [end - 1 for end in accumulate(len(word) + 1 for word in text.split())]
        shares[row, len(ends), : len(encoding)] = 1
        pieces = enumerate(zip(encoding.offsets, encoding.special_tokens_mask, strict=True))
        for piece, ((_, end), is_special) in pieces:
            if not is_special:  # It belongs to the word in which it ends.
                shares[row, bisect_left(ends, end), piece] = 1
    return shares / shares.sum(-1, keepdims=True).clip(min=1)
