"""The self-contained `report.html` of a fit. All of a user's text is escaped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation import advice
from fairseq_para.evaluation.diagnosis import Diagnosis
from fairseq_para.evaluation.differences import mark_differences
from fairseq_para.evaluation.page import Curves, charts, page
from fairseq_para.evaluation.scores import Outputs, Scores
from fairseq_para.evaluation.summary import summarise
from fairseq_para.evaluation.suspects import Suspect
from fairseq_para.text.tokens import normal_words, pieces

MAX_ERRORS = 200  # More than anyone reads, and the page stays small.
MAX_ADDITIONS = 50

_CHARTS = {
    "Validation score": {"valid_exact_match": "exact match", "valid_bleu": "BLEU"},
    "Loss in nats": {
        "train_target_loss": "target, training",
        "valid_target_loss": "target, validation",
        "train_gen_loss": "ParaGen",
        "train_detect_loss": "ParaDetect",
        "train_contrast_loss": "contrastive ParaDetect",
        "train_pretraining_loss": "encoder pretraining",
    },
}


@dataclass(frozen=True)
class Additions:
    """The training rows that `fit --augment` made."""

    families: Sequence[Sequence[Row]] = ()  # Each old row, and then those made from it.
    summary: str = ""
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The writer's, by slot.


@dataclass(frozen=True)
class Report:
    name: str
    notes: Sequence[str]
    split: str
    outputs: Outputs
    scores: Scores
    known_words: set[str]
    curves: Curves
    commands: Sequence[str]
    confidences: Sequence[float]
    diagnosis: Diagnosis | None  # Free text has no intents or slots, and seldom matches exactly.
    suspects: Sequence[Suspect]
    additions: Additions = Additions()

    def html(self) -> str:
        sections = {
            f"Scores on the {self.split} rows": f'<div class="tiles">{self._scores()}</div>',
            **(self._advice(self.diagnosis) if self.diagnosis else {}),
            "Learning curves": charts(_CHARTS, self.curves),
            "Errors": self._errors(),
            "Rows that were added": self._additions() if self.additions.summary else "",
        }
        filled = {title: html for title, html in sections.items() if html}
        return page(self.name, self.notes, filled, self.commands)

    def _advice(self, diagnosis: Diagnosis) -> dict[str, str]:
        return {
            "Intents and forms": advice.kinds(diagnosis),
            "Slots": advice.slots(diagnosis),
            "The commonest mistakes": advice.confusions(diagnosis, self._error),
            "Choosing a threshold": advice.coverage(self.confidences, self.outputs.correct),
            "Training rows that may be mislabelled": advice.mislabelled(self.suspects),
        }

    def _scores(self) -> str:
        return "".join(
            f'<div class="score">{escape(title)}<b>{value}</b><small>{escape(detail)}</small></div>'
            for title, value, detail in summarise(self.scores)
        )

    def _additions(self) -> str:
        rows = [(old, new) for old, *made in self.additions.families for new in made]
        shown = rows[:: -(-len(rows) // MAX_ADDITIONS) or 1]
        sample = f"<p>These {len(shown):,} are evenly spaced among them.</p>" * (shown != rows)
        sample += "<p>A new row may have the values of other rows, on purpose.</p>" * bool(rows)
        return f"<pre>{escape(self.additions.summary)}</pre>{sample}" + "\n".join(
            f'<dl><dt>made from</dt><dd dir="auto">{escape(old.source)}</dd>'
            f'<dt>new input</dt><dd dir="auto">{escape(new.source)}</dd>'
            f"<dt>its target</dt><dd><code>{escape(new.target)}</code></dd></dl>"
            for old, new in shown
        )

    def _errors(self) -> str:
        wrong = [index for index, correct in enumerate(self.outputs.correct) if not correct]
        if not wrong:
            return "<p>Every output matches its reference.</p>"
        shown = f" The first {MAX_ERRORS} are shown." if len(wrong) > MAX_ERRORS else ""
        return (
            f"<p>{len(wrong):,} of {len(self.outputs.rows):,} outputs differ from their reference."
            f"{shown} Marked: <ins>missing from the output</ins>, <del>wrongly written</del>, "
            "<mark>not seen in training</mark>.</p>"
        ) + "\n".join(map(self._error, wrong[:MAX_ERRORS]))

    def _error(self, index: int) -> str:
        row = self.outputs.rows[index]
        source = "".join(
            escape(x)
            if self.known_words.issuperset(normal_words(x))
            else f"<mark>{escape(x)}</mark>"
            for x in pieces(row.source)
        )
        reference, output = mark_differences(row.target, self.outputs.outputs[index])
        return (
            f'<dl><dt>input {index + 1}</dt><dd dir="auto">{source}</dd>'
            f"<dt>reference</dt><dd><code>{reference}</code></dd>"
            f"<dt>output</dt><dd><code>{output}</code></dd></dl>"
        )
