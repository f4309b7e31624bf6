"""The frame of a report: one HTML page that needs no other file."""

from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files

from fairseq_para.evaluation.charts import line_chart

Curves = Mapping[str, Mapping[int, float]]  # By logged name, then by update.


def page(
    name: str, notes: Sequence[str], sections: Mapping[str, str], commands: Sequence[str]
) -> str:
    """`sections` holds HTML under each title. All else is text."""
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    if commands:
        sections = {**sections, "Commands": "".join(f"<pre>{escape(x)}</pre>" for x in commands)}
    body = "\n".join(f"<h2>{escape(title)}</h2>{html}" for title, html in sections.items())
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(name)}: fairseq-para report</title><style>{style}</style></head>
<body><h1>{escape(name)}</h1><p class="note">{"<br>".join(map(escape, notes))}</p>
{body}</body></html>"""


def charts(layout: Mapping[str, Mapping[str, str]], curves: Curves) -> str:
    """`layout` gives each chart's title, and under it a label for each logged name."""
    drawn = (
        line_chart(
            title,
            "updates",
            {label: sorted(curves.get(key, {}).items()) for key, label in keys.items()},
        )
        for title, keys in layout.items()
    )
    return f'<div class="tiles">{"".join(drawn)}</div>'
