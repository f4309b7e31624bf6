"""How `augment` writes its rows back in the format that they came in.

Tables and JSON Lines grow a row at a time. Other formats are put together when all rows are made.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fairseq_para.datasets.formats import ToolFile
from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError
from fairseq_para.files.documents import COMPRESSED, Opened, suffix_of
from fairseq_para.files.json_lines import JsonRows
from fairseq_para.files.schema import Changes, Entry
from fairseq_para.files.sheets import workbook_of
from fairseq_para.files.tables import Table

Assembly = Callable[[str], bytes]  # From all the lines that grew, to the output's contents.


class NewRows:
    """The rows of a tool's file. Only the new ones are written, since the file has the old."""

    def __init__(self, file: ToolFile) -> None:
        self._file = file

    def entries(self) -> Iterator[Entry]:
        return (Entry(number, fields, "") for number, fields in self._file.records())

    def header(self) -> list[str]:
        return []

    def line(self, entry: Entry, changes: Changes) -> str:
        return json.dumps({**entry.fields, **changes} if changes else None)

    def assembled(self, grown: str) -> bytes:
        rows = [Row(**fields) for fields in map(json.loads, grown.splitlines()) if fields]
        return encoded(self._file.extended(rows))


class Output(NamedTuple):
    document: Table | JsonRows | NewRows
    assembly: Assembly | None = None

    @classmethod
    def of_rows(cls, file: Opened, document: Table | JsonRows, out: Path) -> "Output":
        if file.suffix == out.suffix.lower() == ".xlsx":
            return cls(document, partial(workbook_of, name=out))
        if file.is_array and out.name.lower().endswith((".json", ".json.gz")):
            return cls(document, _json_array)
        file.check_out(out)
        return cls(document)

    @classmethod
    def of_tool(cls, file: Opened, tool: ToolFile, out: Path) -> "Output":
        is_named_so = suffix_of(out) in (file.suffix, *tool.suffixes)
        if not is_named_so or out.suffix.lower() in COMPRESSED[1:]:
            raise InputError(
                f"what {file.name} gives is {tool.kind}, plain or as .gz, so name --out "
                f"{Path(out.name).stem}{tool.suffixes[0]}"
            )
        tool.extended([])  # A file that cannot take more rows is refused before the work.
        return cls(rows := NewRows(tool), rows.assembled)


def _json_array(grown: str) -> bytes:
    return encoded(["[", ",\n".join(grown.removesuffix("\n").split("\n")), "]"])


def encoded(lines: Iterable[str]) -> bytes:
    return "".join(line + "\n" for line in lines).encode()
