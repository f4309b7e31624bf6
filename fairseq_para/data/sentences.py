"""One side of one split, memory-mapped and read as words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from fairseq.data import data_utils
from fairseq.data.indexed_dataset import MMapIndexedDataset
from torch import Tensor

from fairseq_para.data.dictionary import ByteFallbackDictionary
from fairseq_para.data.row_cache import MAX_ROWS, RowCache
from fairseq_para.errors import InputError

_BLOCK_ROWS = 4096


class Sentences:
    def __init__(self, spelled: Sequence[Tensor], dictionary: ByteFallbackDictionary) -> None:
        self.spelled = spelled
        self.dictionary = dictionary
        self._words = RowCache(self._read)

    @classmethod
    def open(cls, prefix: Path, dictionary: ByteFallbackDictionary) -> "Sentences | None":
        """The files that `fairseq-preprocess` wrote under `prefix`, if there are any."""
        data = Path(f"{prefix}.bin")
        if data.exists() and not data.stat().st_size:
            raise InputError(f"{data} holds no rows; binarize a file that is not empty")
        spelled = data_utils.load_indexed_dataset(str(prefix), dictionary)
        return None if spelled is None else cls(spelled, dictionary)

    def __len__(self) -> int:
        return len(self.spelled)

    def __getitem__(self, row: int) -> list[str]:
        return self._words(row)

    def _read(self, row: int) -> list[str]:
        return self.dictionary.read(self.spelled[row])

    def __iter__(self) -> Iterator[list[str]]:
        if not isinstance(self.spelled, MMapIndexedDataset) or len(self) <= MAX_ROWS:
            return (self[row] for row in range(len(self)))
        return self._in_blocks(self.spelled)

    def _in_blocks(self, stored: MMapIndexedDataset) -> Iterator[list[str]]:
        """Several times as fast as row by row, which matters where a corpus is read many times."""
        ids = np.frombuffer(stored._bin_buffer, dtype=stored._index.dtype)
        symbols = np.array(self.dictionary.symbols, dtype=object)
        end = 0
        for first in range(0, len(self), _BLOCK_ROWS):
            edges = np.cumsum([0, *stored.sizes[first : first + _BLOCK_ROWS].tolist()])
            block = ids[end : (end := end + edges[-1])]
            words = symbols[block].tolist()
            is_word = (block >= self.dictionary.nspecial) & (block < self.dictionary.first_byte)
            others = np.diff(np.concatenate([[0], np.cumsum(~is_word)])[edges]).tolist()
            for row, (start, stop) in enumerate(pairwise(edges.tolist())):
                is_plain = others[row] == 1 and words[stop - 1] == self.dictionary.eos_word
                yield words[start : stop - 1] if is_plain else self._read(first + row)

    def survey(self) -> tuple[np.ndarray, int]:
        """The number of words in each row, and how many in all are outside the dictionary."""
        known = self.dictionary.words.indices
        lengths = np.zeros(len(self), dtype=np.int64)
        unknown = 0
        for row, words in enumerate(self):
            lengths[row] = len(words)
            unknown += len(words) - sum(map(known.__contains__, words))
        return lengths, unknown
