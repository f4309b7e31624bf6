"""Reads word vectors as word2vec, fastText and GloVe publish them, keeping only wanted words."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from fairseq_para.errors import InputError
from fairseq_para.files.reading import read_lines

_COUNT = re.compile(r"[0-9]{1,12}")

Vectors = dict[str, Sequence[float]]


def read_vectors(path: Path, words: Collection[str]) -> Vectors:
    """The vector of each word that the file has as it is written, or else in lower case."""
    wanted = {*words, *(word.lower() for word in words)}
    is_binary = ".bin" in path.suffixes[-2:]
    found: Vectors = {}
    for word, vector in (_read_binary if is_binary else _read_text)(path, wanted):
        found.setdefault(word, vector)
    vectors = {word: found.get(word) or found.get(word.lower(), ()) for word in words}
    return {word: vector for word, vector in vectors.items() if vector}


def _read_text(path: Path, wanted: set[str]) -> Iterator[tuple[str, list[float]]]:
    size = 0
    for number, line in enumerate(read_lines(path), 1):
        first = line.split(maxsplit=1)[:1]
        if not first or (size and first[0] not in wanted):
            continue
        cells, place = line.split(), f"{path}, line {number}"
        if not size and len(cells) == 2 and all(map(_COUNT.fullmatch, cells)):
            size = int(cells[1])
            continue
        size = size or len(cells) - 1
        # GloVe has a few words that hold a space, which no word of ours can be.
        if len(cells) > size + 1 and _numbers(cells[1:]) is None:
            continue
        vector = _numbers(cells[1:])
        if not vector or len(vector) != size:
            raise InputError(
                f"{place}: not a word and {size or 'its'} finite numbers; give word2vec or GloVe "
                "text, or a binary word2vec file whose name ends in .bin or .bin.gz"
            )
        yield cells[0], vector


def _numbers(cells: Sequence[str]) -> list[float] | None:
    try:
        numbers = [*map(float, cells)]
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) else None


def _read_binary(path: Path, wanted: set[str]) -> Iterator[tuple[str, list[float]]]:
    from gensim.models import KeyedVectors  # Takes a second, which text files need not pay.

    try:
        # An absolute path, which gensim cannot take for a URL.
        stored = KeyedVectors.load_word2vec_format(
            str(path.resolve()), binary=True, unicode_errors="replace"
        )
    except (ValueError, EOFError, OSError, MemoryError) as error:
        raise InputError(f"cannot read {path} as binary word2vec: {str(error)[:100]}") from error
    return ((word, stored[word].tolist()) for word in wanted if word in stored)
