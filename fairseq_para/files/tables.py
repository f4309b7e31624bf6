"""TSV and CSV with a header, and tab-separated lines without one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from fairseq_para.errors import InputError, quoted
from fairseq_para.files.reading import MAX_CHARACTERS, note_once
from fairseq_para.files.schema import Changes, Entry, Schema

HEADER_WITHIN_LINES = 20  # Room for a spreadsheet's title and notes.
_TITLE = re.compile(r"\s*([\w/#.-]+(?![\w/#.-]) *){1,5}\s*")  # No other cell is a column's name.
_HEADER_WORDS = {"input", "output", "src", "tgt", "question", "answer", "utterance"}
_HEADER_WORDS |= {"sentence", "text", "query", "sql", "logical_form", "parse", "translation"}
_WRAPPED = re.compile(r'(?<![^\t\n]) *"[^"]*(?:""[^"]*)*" *(?![^\t\n])')
_DOUBLED = re.compile(r'(?<![^\t\n]) *"[^"\t]*(?:""[^"\t]*)+" *(?![^\t\n])')


def as_header(line: str, schema: Schema) -> tuple[str, list[str]]:
    """The separator and fields that a line would have as a header. A tab outranks a comma."""
    splits = [
        (separator, [schema.field_named(x.strip().strip('"')) for x in line.split(separator)])
        for separator in ("\t" if "\t" in line.strip() else "\t,;")
    ]
    return max(splits, key=lambda split: (len({*split[1]} & {*schema.fields}), len(split[1])))


def is_header(line: str, schema: Schema) -> bool:
    """For a line that may as well be a sentence, in which a space follows each comma."""
    names = as_header(line, schema)[1]
    is_prose = "\t" not in line and re.search("[,;] ", line) and not {*names} <= {*schema.fields}
    return len(names) > 1 and {*schema.required} <= {*names} and not is_prose


class Table:
    """The layout is told from `head`. Rows may be written back with the `added` fields too."""

    def __init__(
        self,
        name: str,
        schema: Schema,
        head: Sequence[str],
        rest: Iterable[str],
        added: Sequence[str],
        suffix: str,
    ) -> None:
        self._name, self._schema, self._is_sheet = name, schema, suffix == ".xlsx"
        self._lines = enumerate(chain(head, rest), 1)
        self._is_csv = suffix == ".csv" and "\t" not in "".join(head)  # One column shows no comma.
        self._separator, self._is_quoted = "\t", self._is_sheet or self._is_csv
        self._titles = self._find_header(head)
        self._columns = [*map(schema.field_named, self._titles)] or [*schema.headerless]
        self._added = [field for field in added if field not in self._columns]

    def _find_header(self, head: Sequence[str]) -> list[str]:
        schema = self._schema
        for index, line in enumerate(head[:HEADER_WITHIN_LINES]):
            separator, names = as_header(line, schema)
            if {*schema.required} <= {*names}:
                self._separator = separator
                self._is_quoted |= separator != "\t" or '"' in line or _is_quoted(head[index:])
                *_, (number, _) = islice(self._lines, index + 1)
                return self._checked(number, self._cells(number, line), head[:index])
        self._is_quoted |= _is_quoted(head)
        number, first = next(((n, x) for n, x in enumerate(head, 1) if x.strip()), (1, ""))
        place, names = f"{self._name}, line {number}", as_header(first, schema)[1]
        if first and _HEADER_WORDS.union(schema.fields).issuperset(names):
            raise InputError(f"{place}: this looks like a header; {schema.naming()}")
        has_commas = self._is_csv and len(schema.required) > 1 and len(names) > 1
        if schema.columns or has_commas or not schema.headerless:
            missing = schema.columns_for(x for x in schema.required if x not in names)
            raise InputError(f"{place}: {quoted(first)} has no column {missing}; {schema.naming()}")
        cells = dict(zip(schema.headerless, first.split("\t"), strict=False))
        recurs = any(x.startswith(first.split("\t")[0] + "\t") for x in head[number:])
        if not recurs and all(_TITLE.fullmatch(cells.get(x, "")) for x in schema.required):
            read = ", ".join(f"{field} {quoted(cell)}" for field, cell in cells.items())
            note_once(f"{place} is read as a row ({read}); if it is a header, give --field")
        return []

    def _checked(self, number: int, titles: list[str], above: Sequence[str]) -> list[str]:
        place, names = f"{self._name}, line {number}", [*map(self._schema.field_named, titles)]
        for field in self._schema.fields:
            if (count := names.count(field)) > 1 or (not count and field in self._schema.required):
                raise InputError(f"{place}: the header names {field!r} {count} times; name it once")
        for line in above:
            filled = sum(bool(cell.strip(' "')) for cell in line.split(self._separator))
            if filled >= sum(map(bool, titles)):
                raise InputError(
                    f"{place}: this looks like a header, but {quoted(line)} above it looks like a "
                    "row; make the header the first line"
                )
        self._schema.note_unused(self._name, titles)
        return titles

    def entries(self) -> Iterator[Entry]:
        schema, width = self._schema, len(self._columns)
        needed = 1 + max(map(self._columns.index, schema.required))
        # A bare comma in a row whose last field is empty shows only as one more empty cell.
        is_exact = self._separator != "\t" and needed < width
        for number, line in self._lines:
            cells = self._cells(number, line)
            if not "".join(cells).strip():
                if (schema.keeps_empty_rows and line) if self._titles else schema.keeps_empty_lines:
                    yield Entry(number, {}, cells)
            elif cells == self._titles and width > 1:
                note_once(f"{self._name}, line {number} repeats the header, and is left out")
            elif len(cells) < needed or any(is_exact or x.strip() for x in cells[width:]):
                raise InputError(
                    f"{self._name}, line {number}: {len(cells)} field(s) where {width} are "
                    f"expected; {self._remedy()}"
                )
            else:
                named = zip(self._columns, cells, strict=False)
                yield Entry(number, {k: x for k, x in named if k in schema.fields}, cells[:width])

    def _remedy(self) -> str:
        if not self._titles:
            lines = "<TAB>".join(self._schema.required)
            return f"write {lines} lines, or in a header {self._schema.naming()}"
        also = "" if self._is_quoted else ", and around the header's names"
        return f"give every field, with quotes around any that holds {self._separator!r}{also}"

    def _cells(self, number: int, line: str) -> list[str]:
        """Of the row that begins on this line. A quoted cell takes as many more as it has."""
        self._is_quoted = self._is_quoted or ('""' in line and bool(_DOUBLED.search(line)))
        if not self._is_quoted:
            return line.split("\t")
        lines = chain([line], (text for _, text in self._lines))
        return _quoted_cells(lines, self._separator, f"{self._name}, line {number}")

    def header(self) -> list[str]:
        """A table without one is given one, if it gains fields or commas."""
        titles = [x.replace("\t", " ") for x in (*(self._titles or self._columns), *self._added)]
        return [self._joined(titles)] if self._titles or self._added or self._is_sheet else []

    def line(self, entry: Entry, changes: Changes) -> str:
        columns, is_csv = [*self._columns, *self._added], self._is_sheet or self._separator != "\t"
        cells = []
        for column, old in zip(columns, [*entry.whole, *[""] * len(columns)], strict=False):
            new = str(changes.get(column, old))
            # A target that began with "-" must go on doing so.
            cells.append(as_text(new) if is_csv and new[:1] != old[:1] else new)
        return self._joined(cells)

    def _joined(self, cells: Sequence[str]) -> str:
        separator, text = "," if self._is_sheet else self._separator, io.StringIO()
        if separator == "\t":
            return all_quoted(cells) if self._is_quoted else "\t".join(cells)
        csv.writer(text, delimiter=separator).writerow(cells)
        return text.getvalue().removesuffix("\r\n")


def _quoted_cells(lines: Iterable[str], separator: str, place: str) -> list[str]:
    """Of the first row."""
    rows = csv.reader(_for_csv(lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(rows)
    except csv.Error as error:
        is_long = "field limit" in str(error)
        cause = f"a field is over our limit of {MAX_CHARACTERS:,} characters" * is_long
        raise InputError(
            f"{place}: {cause or 'a stray quote in a quoted table'}; "
            "close each quote at the end of its field, and double those inside"
        ) from error


def _for_csv(lines: Iterable[str]) -> Iterator[str]:
    """The csv module refuses a carriage return, and a space after a row's last quote."""
    quotes = 0
    for line in lines:
        quotes += line.count('"')
        yield (line if quotes % 2 else line.rstrip(" ")).replace("\r", " ") + "\n"


def _is_quoted(lines: Sequence[str]) -> bool:
    """Between tabs a quote is text, unless a cell doubles its quotes, every cell is wrapped in
    them, or only wrapped cells make the rows equally wide."""
    text = "\n".join(line for line in lines if line.strip())
    rows = _WRAPPED.sub("\0", text).split("\n")
    before, after = ({x.count("\t") for x in found} for found in (text.split("\n"), rows))
    is_all_wrapped = len(rows) > 1 and not "".join(rows).strip("\0\t ")
    return bool(_DOUBLED.search(text)) or is_all_wrapped or len(before) > len(after) == 1


def cells_of(line: str, place: str) -> list[str]:
    """Of one tab-separated line, less the quotes that only a spreadsheet would add."""
    if _DOUBLED.search(line) or any("\t" in cell for cell in _WRAPPED.findall(line)):
        return _quoted_cells([line], "\t", place)
    return line.split("\t")


def unquoted(cell: str) -> str:
    """One cell, less the quotes that only a spreadsheet would add."""
    return cell.strip()[1:-1].replace('""', '"') if _DOUBLED.fullmatch(cell) else cell


def all_quoted(cells: Iterable[str]) -> str:
    return "\t".join('"' + cell.replace('"', '""') + '"' for cell in cells)


def write_table(table: Sequence[Sequence[str]]) -> list[str]:
    """TSV rows under their header, quoted only if they would not be read back otherwise."""
    lines = ["\t".join(cells) for cells in table]
    has_breaks = any("\t" in cell or "\n" in cell for cells in table for cell in cells)
    return [*map(all_quoted, table)] if has_breaks or _is_quoted(lines) else lines


def as_text(cell: str) -> str:
    """A new cell that a spreadsheet shows, and does not run as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
