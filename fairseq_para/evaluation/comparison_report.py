"""The page that `report` writes. All of a user's text is escaped."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from fairseq_para.evaluation import tables
from fairseq_para.evaluation.charts import bar_chart
from fairseq_para.evaluation.comparison import Comparison, table
from fairseq_para.evaluation.page import page
from fairseq_para.text.matching import matches

_MAX_LABEL = 40  # A longer one would push its map off the page.
_READING = (
    "With several runs, the interval is Student's over them; with one, it is a bootstrap over its "
    "test rows. Gains are paired over the rows of all runs, and keep each wording's rows together. "
    "A gain with p above 0.05 is marked as noise. The cosine gap is the mean cosine of test "
    "paraphrases' encodings, less that of other pairs."
)


class Maps(NamedTuple):
    """For each step of one output, a weight on each of the model's source words and their end."""

    source: Sequence[str]
    steps: Sequence[str]
    attention: Sequence[Sequence[float]]
    copying: Sequence[Sequence[float]]  # Empty for a model that cannot copy.


class Example(NamedTuple):
    source: str
    reference: str
    outputs: Mapping[str, tuple[str, Maps]]  # By system.


def cosine_chart(comparison: Comparison) -> str:
    bars = {
        name: (figures["paraphrase_cosine"], figures["cosine_gap"])
        for name, figures in comparison["systems"].items()
        if "cosine_gap" in figures
    }
    kinds = "mean cosine of paraphrases", "gap to other pairs"
    return bar_chart("Cosines of last encoder states", kinds, bars) if bars else ""


def html(comparison: Comparison, examples: Sequence[Example], notes: Sequence[str]) -> str:
    sections = {"Scores": f'{tables.html(table(comparison))}<p class="note">{_READING}</p>'}
    chart = cosine_chart(comparison)
    sections["Cosines"] = (
        f"<figure>{chart}</figure>" if chart else "<p>No two test rows are paraphrases.</p>"
    )
    if examples:
        sections["Attention and copying"] = "\n".join(map(_example, examples))
    return page("Comparison of runs", notes, sections, commands=())


def _example(example: Example) -> str:
    parts = [f'<h3 dir="auto">{escape(example.source)}</h3>']
    parts.append(f"<dl><dt>reference</dt><dd><code>{escape(example.reference)}</code></dd></dl>")
    for name, (output, maps) in example.outputs.items():
        verdict = "right" if matches(output, example.reference) else "wrong"
        parts.append(
            f"<details{' open' * (len(parts) == 2)}><summary><b>{escape(name)}</b> ({verdict}): "
            f"<code>{escape(output)}</code></summary>"
            f'<div class="maps">{_map("Attention", maps, maps.attention)}'
            f"{_map('Chance of copying', maps, maps.copying)}</div></details>"
        )
    return "".join(parts)


def _map(title: str, maps: Maps, weights: Sequence[Sequence[float]]) -> str:
    if not weights:
        return ""
    header = "".join(f"<th><span>{escape(word)}</span></th>" for word in [*maps.source, "(end)"])
    rows = "".join(
        f'<tr><th title="{escape(step)}">{escape(_cut(step))}</th>{"".join(map(_cell, row))}</tr>'
        for step, row in zip(maps.steps, weights, strict=True)
    )
    return f'<table class="map"><caption>{title}</caption><tr><td></td>{header}</tr>{rows}</table>'


def _cell(weight: float) -> str:
    return f'<td style="background:rgb(0 114 178/{weight:.2f})" title="{weight:.2f}"></td>'


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_LABEL else f"{text[: _MAX_LABEL - 1]}…"
