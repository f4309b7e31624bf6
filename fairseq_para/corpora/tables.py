"""TSV and CSV with a header, and `source<TAB>target` lines without one."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fairseq_para.corpora.rows import FIELDS, REQUIRED_FIELDS, Record, field_name
from fairseq_para.errors import InputError

SEPARATORS = "\t,;"
HEADER_WITHIN_LINES = 20
_QUOTED = re.compile(r' *"[^"]*(?:""[^"]*)*" *')
_HEADER_WORDS = {*FIELDS, "input", "output", "src", "tgt", "question", "answer", "utterance"}
_HEADER_WORDS |= {"sentence", "text", "query", "sql", "logical_form", "parse", "translation"}
_ADD_HEADER = "write source<TAB>target lines, or add a header that names source and target"


class _Layout(NamedTuple):
    first_row: int = 0
    separator: str = "\t"
    columns: Sequence[str] = REQUIRED_FIELDS
    quoted: bool = False


def read_table(name: str, lines: Sequence[str]) -> Iterator[Record]:
    layout = _find_header(name, lines) or _Layout()
    width = len(layout.columns)
    needed = 1 + max(map(layout.columns.index, REQUIRED_FIELDS))
    for number, cells in _cells(name, lines, layout):
        if not "".join(cells).strip():
            continue
        if len(cells) < needed or "".join(cells[width:]).strip():
            raise InputError(
                f"{name}, line {number}: {len(cells)} field(s) where {width} are expected; "
                + _remedy(layout)
            )
        named = zip(layout.columns, cells, strict=False)
        yield number, {column: cell for column, cell in named if column in FIELDS}


def write_table(table: Sequence[Sequence[str]]) -> list[str]:
    """TSV lines of cleaned cells. Quoted only if their own quotes would be read as quoting."""
    lines = ["\t".join(cells) for cells in table]
    if not _is_spreadsheet_quoting(lines):
        return lines
    return ["\t".join('"' + cell.replace('"', '""') + '"' for cell in cells) for cells in table]


def _remedy(layout: _Layout) -> str:
    if not layout.first_row:
        return _ADD_HEADER
    if layout.separator == "\t":
        return "put one tab between fields, and none inside them"
    return f"give every field, and put quotes around any that holds {layout.separator!r}"


def _find_header(name: str, lines: Sequence[str]) -> _Layout | None:
    for index, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for separator in SEPARATORS:
            columns = [field_name(cell).strip('"') for cell in line.split(separator)]
            if set(REQUIRED_FIELDS) <= set(columns):
                quoted = separator != "\t" or '"' in line
                if quoted:
                    columns = [*map(field_name, next(_csv([line], separator, strict=False)))]
                layout = _Layout(index + 1, separator, columns, quoted)
                _check_header(f"{name}, line {index + 1}", layout, lines[:index])
                return layout
    if lines and _HEADER_WORDS.issuperset(map(field_name, lines[0].split("\t"))):
        raise InputError(
            f"{name}, line 1: this looks like a header; name the fields source and target"
        )
    return None


def _check_header(place: str, layout: _Layout, lines_above: Sequence[str]) -> None:
    for column in FIELDS:
        count = layout.columns.count(column)
        if count > 1 or (not count and column in REQUIRED_FIELDS):
            raise InputError(f"{place}: the header names {column!r} {count} times; name it once")
    for line in lines_above:
        cells = [cell for cell in line.split(layout.separator) if cell.strip()]
        if len(cells) >= len([column for column in layout.columns if column]):
            raise InputError(
                f"{place}: this looks like a header, but {line[:40]!r} above it looks like a row; "
                "make the header the first line"
            )


def _cells(name: str, lines: Sequence[str], layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    body = lines[layout.first_row :]
    if not layout.quoted and not _is_spreadsheet_quoting(body):
        yield from enumerate((line.split("\t") for line in body), layout.first_row + 1)
        return
    reader = _csv(body, layout.separator, strict=True)
    number = layout.first_row + 1
    try:
        for cells in reader:
            yield number, cells
            number = layout.first_row + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: {error}; close each quote, and double those inside a field"
        ) from error


def _csv(lines: Sequence[str], separator: str, strict: bool) -> Any:
    ended = (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _is_spreadsheet_quoting(lines: Sequence[str]) -> bool:
    """Between tabs a quote is text, unless all are wrapped and doubled as spreadsheets do."""
    cells = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
    return any('""' in cell[1:-1] for cell in cells) and all(map(_QUOTED.fullmatch, cells))
