"""Keeps a training word recognisable without storing it.

Someone who guesses a word can still test the guess, as they could by asking the model.
"""

from functools import lru_cache
from hashlib import blake2b
from typing import Any

_MARK = "\x1f"  # A gap, and so in no token.
_BYTES = 6  # Two words of a large vocabulary share a digest in one model of a million.


@lru_cache(2**14)
def hidden(word: str) -> str:
    if word.startswith(_MARK):
        return word
    return _MARK + blake2b(word.encode(errors="replace"), digest_size=_BYTES).hexdigest()


class Indices(dict[str, int]):
    """Finds a word's id whether the word is stored as it is or hidden."""

    def __missing__(self, word: str) -> int:
        if (index := self.get(hidden(word))) is None:
            raise KeyError(word)
        return index

    def __contains__(self, word: Any) -> bool:
        return super().__contains__(word) or super().__contains__(hidden(word))
