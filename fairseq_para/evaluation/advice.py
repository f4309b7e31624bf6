"""The parts of a fit's report that say what to work on next. All of a user's text is escaped."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np

from fairseq_para.evaluation import tables
from fairseq_para.evaluation.charts import line_chart
from fairseq_para.evaluation.diagnosis import Diagnosis
from fairseq_para.evaluation.suspects import Suspect

_TABLE_ROWS, _CONFUSIONS, _EXAMPLES, _SUSPECTS = 40, 15, 3, 50
_THRESHOLDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9)
_SHARES = range(2, 101, 2)


def kinds(diagnosis: Diagnosis) -> str:
    header = ["Intent or form", "Rows", "Errors", "Exact match, %", "Recognised, %"]
    rows = [
        [x.kind, x.rows, x.wrong, 100 * (1 - x.wrong / x.rows), 100 * x.recognised / x.rows]
        for x in diagnosis.kinds()
    ]
    return _table(header, rows, "An intent is recognised even if its values are wrong.")


def slots(diagnosis: Diagnosis) -> str:
    header = ["Slot", "Values", "Precision, %", "Recall, %", "F1"]
    rows = [[x.slot or "(no name)", x.wanted, *x.precision_recall_f1()] for x in diagnosis.slots()]
    return _table(header, rows, "A value is right if both its slot and its text are.")


def confusions(diagnosis: Diagnosis, error: Callable[[int], str]) -> str:
    """`error` shows the row of a number."""
    return "".join(
        f"<details><summary><b>{len(rows):,}</b> × {escape(mistake)}</summary>"
        f"{''.join(map(error, rows[:_EXAMPLES]))}</details>"
        for mistake, rows in [*diagnosis.confusions().items()][:_CONFUSIONS]
    )


def coverage(confidences: Sequence[float], correct: Sequence[bool]) -> str:
    order = np.argsort(-np.array(confidences), kind="stable")
    exact = 100 * np.array(correct)[order].cumsum() / np.arange(1, len(order) + 1)
    points = [(share, exact[max(0, len(order) * share // 100 - 1)]) for share in _SHARES]
    table: list[Sequence[object]] = [["--min-confidence", "Rows", "Answered, %", "Exact match, %"]]
    for least in _THRESHOLDS:
        count = sum(confidence >= least for confidence in confidences)
        right = exact[count - 1] if count else "-"
        table.append([f"{least:g}", count, 100 * count / len(order), right])
    title = "Exact match against the share answered"
    chart = line_chart(title, "answered, the surest first, %", {"exact match": points})
    return f'<div class="tiles">{chart}{tables.html(table)}</div>'


def mislabelled(found: Sequence[Suspect]) -> str:
    if not found:
        return ""
    shown = f" The first {_SUSPECTS} are shown." * (len(found) > _SUSPECTS)
    return (
        f"<p>The other training rows disagree with these {len(found):,}. Some will be right, and "
        f"only unusual.{shown}</p>"
    ) + "\n".join(
        f'<dl><dt>input</dt><dd dir="auto">{escape(row.source)}</dd>'
        f"<dt>target</dt><dd><code>{escape(row.target)}</code></dd>"
        f"<dt>but</dt><dd>{escape(reason)}</dd></dl>"
        for row, reason in found[:_SUSPECTS]
    )


def _table(header: Sequence[str], rows: tables.Table, meaning: str) -> str:
    if not rows:
        return ""
    cut = f" These are {_TABLE_ROWS} of {len(rows):,}." * (len(rows) > _TABLE_ROWS)
    text = f"<p>{meaning} Those with the most errors come first.{cut}</p>"
    return text + tables.html([header, *rows[:_TABLE_ROWS]])
