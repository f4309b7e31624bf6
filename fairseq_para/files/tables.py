"""TSV and CSV with a header, and tab-separated lines without one."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from fairseq_para.errors import InputError
from fairseq_para.files.schema import Record, Schema

SEPARATORS = "\t,;"
HEADER_WITHIN_LINES = 20
_QUOTED = re.compile(r' *"[^"]*(?:""[^"]*)*" *')
_HEADER_WORDS = {"input", "output", "src", "tgt", "question", "answer", "utterance"}
_HEADER_WORDS |= {"sentence", "text", "query", "sql", "logical_form", "parse", "translation"}


def as_text(cell: str) -> str:
    """A new cell that a spreadsheet shows, and does not run as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


class _Layout(NamedTuple):
    columns: Sequence[str]
    first_row: int = 0
    separator: str = "\t"
    quoted: bool = False
    titles: Sequence[str] = ()  # The header's cells, as the file has them.


class Table:
    """The rows of `head` and then `rest`. The layout and the quoting are told from `head`."""

    def __init__(self, name: str, schema: Schema, head: Sequence[str], rest: Iterable[str]) -> None:
        self._name, self._schema = name, schema
        self._layout = layout = _find_header(name, schema, head) or _Layout(schema.headerless)
        if not layout.columns:
            raise InputError(f"{name} has no header that names {schema.required_in_words()}")
        self.columns, self.titles, self.separator = layout.columns, layout.titles, layout.separator
        self.is_quoted = (
            layout.quoted
            or _is_spreadsheet_quoting(head[layout.first_row :])
            or _is_all_quoted(head)
        )
        self._body = chain(head[layout.first_row :], rest)

    def rows(self) -> Iterator[tuple[int, dict[str, str], list[str]]]:
        """Each one's line number, the schema's fields in it, and all of its cells."""
        schema, layout, width = self._schema, self._layout, len(self.columns)
        needed = 1 + max(map(self.columns.index, schema.required))
        for number, cells in self._cells():
            if not "".join(cells).strip():
                if schema.keeps_empty_lines and not layout.first_row:
                    yield number, {}, cells
                continue
            if len(cells) < needed or "".join(cells[width:]).strip():
                raise InputError(
                    f"{self._name}, line {number}: {len(cells)} field(s) where {width} are "
                    f"expected; {_remedy(schema, layout)}"
                )
            named = zip(self.columns, cells, strict=False)
            yield number, {key: cell for key, cell in named if key in schema.fields}, cells[:width]

    def _cells(self) -> Iterator[tuple[int, list[str]]]:
        number = self._layout.first_row + 1
        if not self.is_quoted:
            yield from enumerate((line.split("\t") for line in self._body), number)
            return
        reader = _csv(self._body, self.separator, strict=True)
        try:
            for cells in reader:
                yield number, cells
                number = self._layout.first_row + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self._name}, line {number}: {error}; "
                "close each quote, and double those inside a field"
            ) from error


def read_table(
    name: str, schema: Schema, head: Sequence[str], rest: Iterable[str] = ()
) -> Iterator[Record]:
    for number, fields, _ in Table(name, schema, head, rest).rows():
        yield number, fields


def write_table(table: Sequence[Sequence[str]]) -> list[str]:
    """TSV lines of cleaned cells. Quoted only if their own quotes would be read as quoting."""
    lines = ["\t".join(cells) for cells in table]
    if not _is_spreadsheet_quoting(lines):
        return lines
    return ["\t".join('"' + cell.replace('"', '""') + '"' for cell in cells) for cells in table]


def _remedy(schema: Schema, layout: _Layout) -> str:
    if not layout.first_row:
        lines = "<TAB>".join(schema.required)
        return f"write {lines} lines, or add a header that names {schema.required_in_words()}"
    if layout.separator == "\t":
        return "put one tab between fields, and none inside them"
    return f"give every field, and put quotes around any that holds {layout.separator!r}"


def _find_header(name: str, schema: Schema, lines: Sequence[str]) -> _Layout | None:
    for index, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for separator in SEPARATORS:
            columns = [
                schema.field_named(cell.strip().strip('"')) for cell in line.split(separator)
            ]
            if set(schema.required) <= set(columns):
                quoted = separator != "\t" or '"' in line
                titles = line.split(separator)
                if quoted:
                    titles = next(_csv([line], separator, strict=False))
                if titles[-1].endswith("\n"):
                    raise InputError(f"{name}, line {index + 1}: close the header's last quote")
                columns = [*map(schema.field_named, titles)]
                layout = _Layout(columns, index + 1, separator, quoted, titles)
                _check_header(f"{name}, line {index + 1}", schema, layout, lines[:index])
                return layout
    names = _HEADER_WORDS.union(schema.fields)
    cells = re.split(f"[{SEPARATORS}]", lines[0]) if lines and schema.headerless else [""]
    if names.issuperset(map(schema.field_named, cells)):
        raise InputError(
            f"{name}, line 1: this looks like a header; "
            f"name the fields {schema.required_in_words()}"
        )
    return None


def _check_header(place: str, schema: Schema, layout: _Layout, lines_above: Sequence[str]) -> None:
    for column in schema.fields:
        count = layout.columns.count(column)
        if count > 1 or (not count and column in schema.required):
            raise InputError(f"{place}: the header names {column!r} {count} times; name it once")
    for line in lines_above:
        cells = [cell for cell in line.split(layout.separator) if cell.strip()]
        if len(cells) >= len([column for column in layout.columns if column]):
            raise InputError(
                f"{place}: this looks like a header, but {line[:40]!r} above it looks like a row; "
                "make the header the first line"
            )


def _csv(lines: Iterable[str], separator: str, strict: bool) -> Any:
    ended = (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _is_all_quoted(lines: Sequence[str]) -> bool:
    cells = (cell for line in lines for cell in line.split("\t") if cell.strip())
    return len(lines) > 1 and all(map(_QUOTED.fullmatch, cells))


def _is_spreadsheet_quoting(lines: Sequence[str]) -> bool:
    """Between tabs a quote is text, unless all are wrapped and doubled as spreadsheets do."""
    cells = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
    return any('""' in cell[1:-1] for cell in cells) and all(map(_QUOTED.fullmatch, cells))
