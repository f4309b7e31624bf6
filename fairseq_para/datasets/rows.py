"""A user's examples."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_para.errors import InputError
from fairseq_para.files.reading import clean, trimmed
from fairseq_para.files.schema import Record, Schema


class Row(NamedTuple):
    source: str
    target: str
    paraphrase: str = ""
    group: str = ""
    template: str = ""
    domain: str = ""


FIELDS = Row._fields
REQUIRED_FIELDS = ("source", "target")
ROWS = Schema(FIELDS, REQUIRED_FIELDS, REQUIRED_FIELDS, if_text=("domain",), as_json=("target",))
_IDS = ("group", "template", "domain")  # Their spacing must not tell two apart.


@dataclass(frozen=True)
class Corpus:
    name: str
    rows: list[Row]
    skipped: int
    lines: list[int]  # Where each row begins in the file.

    @classmethod
    def from_records(cls, name: str, records: Iterable[Record]) -> "Corpus":
        """Rows with an empty source or target are skipped and counted."""
        rows, lines, skipped = [], [], 0
        for number, fields in records:
            place = f"{name}, line {number}"
            row = Row(**{k: (clean if k in _IDS else trimmed)(x, place) for k, x in fields.items()})
            if row.source and row.target:
                rows.append(row)
                lines.append(number)
            else:
                skipped += 1
        if not rows:
            raise InputError(f"{name} has no row with both a source and a target")
        return cls(name, rows, skipped, lines)

    def summary(self) -> str:
        skipped = f"; skipped {self.skipped:,} with an empty source or target"
        return f"{self.name}: {len(self.rows):,} rows{skipped if self.skipped else ''}"
