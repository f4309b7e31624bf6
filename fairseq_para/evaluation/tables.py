"""Tables of text, with the header as the first row."""

from collections.abc import Sequence
from html import escape

Table = Sequence[Sequence[str]]


def markdown(table: Table) -> str:
    header, *rows = ([cell.replace("|", r"\|") for cell in row] for row in table)
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def html(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    rows = row(table[0], "th") + "".join(row(cells, "td") for cells in table[1:])
    return f'<div class="wide"><table>{rows}</table></div>'
