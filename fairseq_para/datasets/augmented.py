"""What a writer added to a data-bin's training rows. It is learned from, and decides no type."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_para.files.reading import read_json
from fairseq_para.files.versions import check_stamp, stamp
from fairseq_para.files.writing import write_json

SUFFIX = "augmented.json"


class WritersPart(NamedTuple):
    rows: frozenset[int] = frozenset()  # Counted from 0.
    values: Mapping[str, Sequence[str]] = {}

    @classmethod
    def read(cls, data_bin: Path, split: str) -> "WritersPart":
        if not (path := data_bin / f"{split}.{SUFFIX}").exists():
            return cls()
        check_stamp(stored := read_json(path), path)
        return cls(frozenset(stored["rows"]), stored["values"])

    def write(self, data_bin: Path, split: str) -> None:
        if any(self):
            contents = stamp(rows=sorted(self.rows), values=self.values)
            write_json(data_bin / f"{split}.{SUFFIX}", contents)
