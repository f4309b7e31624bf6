"""Excel workbooks, as the lines of a table."""

import csv
import io
import warnings
from datetime import datetime
from typing import TYPE_CHECKING

from fairseq_para.errors import InputError
from fairseq_para.files.reading import PathLike, note_once, reading
from fairseq_para.files.tables import all_quoted

if TYPE_CHECKING:
    from openpyxl.cell import Cell

_PLAIN = ("General", "@", "yyyy-mm-dd")  # The formats that show a value as it is read.


def sheet_lines(path: PathLike) -> list[str]:
    """A line of quoted TSV for each row of the first sheet. A formula gives its stored value."""
    from openpyxl import load_workbook  # Takes a moment, which other files need not pay.

    with reading(path), open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        sheet, *others = load_workbook(file, data_only=True).worksheets
    if others:
        note_once(f"{path}: only the first sheet, {sheet.title!r}, is read")
    styled = (cell for row in sheet.rows for cell in row if _is_shown_otherwise(cell))
    if cell := next(styled, None):
        note_once(
            f"warning: {path}, cell {cell.coordinate}: read as {_text(cell.value)!r}, without its "
            f"format {cell.number_format!r}; to keep what such cells show, save the sheet as CSV"
        )
    rows = [[*map(_text, row)] for row in sheet.values]
    while rows and not any(rows[-1]):
        rows.pop()
    return [*map(all_quoted, rows)]


def workbook_of(table: str, name: PathLike) -> bytes:
    """From CSV. Every cell is text, so none is run as a formula."""
    from openpyxl import Workbook
    from openpyxl.utils.exceptions import IllegalCharacterError

    book, contents = Workbook(), io.BytesIO()
    for row, cells in enumerate(csv.reader(io.StringIO(table)), 1):
        try:
            for column, text in enumerate(cells, 1):
                book.worksheets[0].cell(row, column, text).data_type = "s"
        except IllegalCharacterError as error:
            raise InputError(f"{name}, row {row}: a workbook cannot hold control codes") from error
    book.save(contents)
    return contents.getvalue()


def _is_shown_otherwise(cell: "Cell") -> bool:
    """Typed as 50% or 7:30, a cell holds 0.5 or a time of day."""
    return cell.value is not None and cell.data_type in "nd" and cell.number_format not in _PLAIN


def _text(value: object) -> str:
    text = "" if value is None else str(value).replace("_x000D_", "")  # Excel's carriage return.
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text
