"""Excel workbooks, as the lines of a table."""

import csv
import io
import warnings
from datetime import datetime

from fairseq_para.errors import InputError
from fairseq_para.files.reading import PathLike, note_once, reading
from fairseq_para.files.tables import all_quoted


def sheet_lines(path: PathLike) -> list[str]:
    """A line of quoted TSV for each row of the first sheet. A formula gives its stored value."""
    from openpyxl import load_workbook  # Takes a moment, which other files need not pay.

    with reading(path), open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        sheet, *others = load_workbook(file, data_only=True).worksheets
    if others:
        note_once(f"{path}: only the first sheet, {sheet.title!r}, is read")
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


def _text(value: object) -> str:
    text = "" if value is None else str(value).replace("_x000D_", "")  # Excel's carriage return.
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text
