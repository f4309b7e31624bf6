"""A table or JSON Lines, read so that its rows can be written back whole and in its own format."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from fairseq_para.files.json_lines import json_fields
from fairseq_para.files.reading import PathLike, name_of, read_record_lines
from fairseq_para.files.records import LINES_THAT_DECIDE, first_text, is_json_lines
from fairseq_para.files.schema import NO_COLUMNS, Columns, Schema
from fairseq_para.files.tables import HEADER_WITHIN_LINES, SEPARATORS, Table

_NOT_BETWEEN = re.compile(r"[^\s,:]")

Changes = Mapping[str, str | int]  # By the schema's name of a field, or the name of an added one.


class Entry(NamedTuple):
    number: int  # Of its first line.
    fields: Mapping[str, str]
    whole: Any  # Its cells, or its line of JSON.


class Opened:
    """A file whose first lines are read, so that they can tell which schema it has."""

    def __init__(self, path: PathLike, columns: Columns = NO_COLUMNS) -> None:
        self.columns = columns
        self.name, self.rest = name_of(path), read_record_lines(path)
        self.head = list(islice(self.rest, LINES_THAT_DECIDE))
        self.is_json = is_json_lines(path, self.head)

    def named_fields(self, schema: Schema) -> set[str]:
        """The most of the schema's fields that one line names, as a header or an object does."""
        schema = schema.with_columns(self.columns)
        if self.is_json:
            rows = [re.findall(r'"([^"]*)"\s*:', first_text(self.head))]
        else:
            lines = self.head[:HEADER_WITHIN_LINES]
            rows = [re.split(f"[{SEPARATORS}]", line.replace('"', "")) for line in lines]
        named = ({*map(schema.field_named, row)}.intersection(schema.fields) for row in rows)
        return max(named, key=len, default=set())

    def document(self, schema: Schema, added: Sequence[str]) -> "JsonDocument | TableDocument":
        """Rows may be written with the `added` fields too."""
        schema = schema.with_columns(self.columns)
        return JsonDocument(self, schema) if self.is_json else TableDocument(self, schema, added)


class JsonDocument:
    def __init__(self, file: Opened, schema: Schema) -> None:
        self._file, self._schema = file, schema

    def entries(self) -> Iterator[Entry]:
        for number, line in enumerate(chain(self._file.head, self._file.rest), 1):
            if line.strip():
                place = f"{self._file.name}, line {number}"
                yield Entry(number, json_fields(line, self._schema, place), line.strip())

    def header(self) -> list[str]:
        return []

    def line(self, entry: Entry, changes: Changes) -> str:
        if not changes:
            return entry.whole
        members = dict(_members(entry.whole))
        keys = {self._schema.field_named(json.loads(key, strict=False)): key for key in members}
        for field, value in changes.items():
            members[keys.get(field, f'"{field}"')] = json.dumps(value, ensure_ascii=False)
        return "{" + ", ".join(f"{key}: {value}" for key, value in members.items()) + "}"


def _members(line: str) -> Iterator[tuple[str, str]]:
    """The keys and values of a valid object as they are written, so that 1.10 stays 1.10."""
    decoder, texts, start = json.JSONDecoder(strict=False, parse_int=str), [], 1
    while (found := _NOT_BETWEEN.search(line, start)) and found[0] != "}":
        start = decoder.raw_decode(line, found.start())[1]
        texts.append(line[found.start() : start])
    return zip(texts[::2], texts[1::2], strict=True)


class TableDocument:
    def __init__(self, file: Opened, schema: Schema, added: Sequence[str]) -> None:
        """A table with no header is given one, if fields are added."""
        self._table = table = Table(file.name, schema, file.head, file.rest)
        new = [field for field in added if field not in table.columns]
        self._columns = [*table.columns, *new]
        self._titles = [*(table.titles or table.columns), *new] if table.titles or new else []

    def entries(self) -> Iterator[Entry]:
        return (Entry(*row) for row in self._table.rows())

    def header(self) -> list[str]:
        return [self._joined(self._titles)] if self._titles else []

    def line(self, entry: Entry, changes: Changes) -> str:
        cells = [*entry.whole, *[""] * len(self._columns)]
        pairs = zip(self._columns, cells, strict=False)
        return self._joined([str(changes.get(column, cell)) for column, cell in pairs])

    def _joined(self, cells: Sequence[str]) -> str:
        separator, text = self._table.separator, io.StringIO()
        if not self._table.is_quoted:
            return separator.join(cells)
        # Between tabs a quote counts as text, unless the header shows otherwise.
        quoting: Any = csv.QUOTE_ALL if separator == "\t" else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(cells)
        return text.getvalue().removesuffix("\r\n")
