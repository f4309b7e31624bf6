"""One side of one split, memory-mapped and read as words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from fairseq.data import data_utils
from torch import Tensor

from fairseq_para.data.dictionary import SpellingDictionary
from fairseq_para.data.row_cache import RowCache
from fairseq_para.errors import InputError


class Sentences:
    def __init__(self, spelled: Sequence[Tensor], dictionary: SpellingDictionary) -> None:
        self.spelled = spelled
        self.dictionary = dictionary
        self._words = RowCache(self._read)

    @classmethod
    def open(cls, prefix: Path, dictionary: SpellingDictionary) -> "Sentences | None":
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
        return (self[row] for row in range(len(self)))

    def survey(self) -> tuple[np.ndarray, int]:
        """The number of words in each row, and how many in all are outside the dictionary."""
        known = self.dictionary.words.indices
        lengths = np.zeros(len(self), dtype=np.int64)
        unknown = 0
        for row, words in enumerate(self):
            lengths[row] = len(words)
            unknown += sum(word not in known for word in words)
        return lengths, unknown
