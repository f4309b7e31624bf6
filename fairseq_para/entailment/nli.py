"""Reads NLI data: SNLI, MultiNLI, SICK, HANS, or any premise, hypothesis and label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_para.entailment.relations import CLASSES, NON_ENTAILMENT
from fairseq_para.errors import InputError, quoted
from fairseq_para.files.documents import stream_records
from fairseq_para.files.reading import PathLike, clean, name_of
from fairseq_para.files.schema import NO_COLUMNS, Columns, Schema

_LABELS = {name: name for name in (*CLASSES, NON_ENTAILMENT)}
_LABELS |= {"not_entailment": NON_ENTAILMENT, "non_entailment": NON_ENTAILMENT}
_LABELS |= {str(number): name for number, name in enumerate(CLASSES)}
_NO_GOLD_LABEL = ("-", "-1", "")

_REQUIRED = ("premise", "hypothesis", "label")
NLI = Schema(
    (*_REQUIRED, "semeval_set"),
    required=_REQUIRED,
    headerless=_REQUIRED,
    aliases={
        **dict.fromkeys(("sentence1", "sentence_a", "prem"), "premise"),
        **dict.fromkeys(("sentence2", "sentence_b", "hyp"), "hypothesis"),
        **dict.fromkeys(("gold_label", "entailment_label", "entailment_judgment"), "label"),
    },
)


class Example(NamedTuple):
    premise: str
    hypothesis: str
    label: str


@dataclass(frozen=True)
class NliCorpus:
    name: str
    examples: list[Example]
    skipped: int
    other_splits: int

    def summary(self) -> str:
        skipped = f"; skipped {self.skipped:,} with no gold label or an empty sentence"
        others = f"; left out {self.other_splits:,} of SICK's other splits"
        counts = skipped * bool(self.skipped) + others * bool(self.other_splits)
        return f"{self.name}: {len(self.examples):,} pairs{counts}"


def parse_example(fields: Mapping[str, str], place: str) -> Example | None:
    """None if it has no gold label, or an empty sentence."""
    premise, hypothesis, label = (clean(fields[key], place) for key in _REQUIRED)
    label = label.removesuffix(".0")  # pandas writes a column with a gap in it as floats.
    if label in _NO_GOLD_LABEL or not (premise and hypothesis):
        return None
    if label.lower() not in _LABELS:
        names = ", ".join((*CLASSES, NON_ENTAILMENT))
        raise InputError(f"{place}: the label {quoted(label)} is not one of {names}")
    return Example(premise, hypothesis, _LABELS[label.lower()])


def read_nli(path: PathLike, sick_split: str = "train", columns: Columns = NO_COLUMNS) -> NliCorpus:
    """SICK.txt holds three splits, of which only `sick_split` is read."""
    examples, skipped, other_splits = [], 0, 0
    for number, fields in stream_records(path, NLI, columns):
        if fields.get("semeval_set", sick_split).strip().lower() != sick_split:
            other_splits += 1
        elif example := parse_example(fields, f"{name_of(path)}, line {number}"):
            examples.append(example)
        else:
            skipped += 1
    if not examples:
        raise InputError(f"{name_of(path)} has no labelled pair")
    return NliCorpus(name_of(path), examples, skipped, other_splits)
