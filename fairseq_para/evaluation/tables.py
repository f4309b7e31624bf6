"""Tables in Markdown and HTML, with the header as the first row."""

from collections.abc import Sequence
from html import escape

Table = Sequence[Sequence[object]]


def markdown(table: Table) -> str:
    header, *rows = ([_text(cell).replace("|", r"\|") for cell in row] for row in table)
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def html(table: Table) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(_text(cell))}</{tag}>' for cell in cells)}</tr>"

    rows = row(table[0], "th") + "".join(row(cells, "td") for cells in table[1:])
    return f'<div class="wide"><table>{rows}</table></div>'


def _text(cell: object) -> str:
    return f"{cell:.1f}" if isinstance(cell, float) else str(cell)
