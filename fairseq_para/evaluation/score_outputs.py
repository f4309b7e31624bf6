"""Scores files of outputs against their references."""

from pathlib import Path
from typing import Any

from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError
from fairseq_para.evaluation.scores import Outputs
from fairseq_para.files.generated import generated_outputs, printed_references
from fairseq_para.files.reading import name_of, read_clean_lines, read_lines
from fairseq_para.progress import note


def read_references(path: Path) -> list[Row]:
    rows = [Row("", target) for target in read_clean_lines(path)]
    if not rows:
        raise InputError(f"{name_of(path)} is empty; give one reference a line")
    return rows


def score_files(
    outputs: Path, rows: list[Row], train: Path | None, baseline: Path | None
) -> dict[str, Any]:
    system = _read_outputs(outputs, rows)
    scores = system.scores(read_corpus(train).rows if train else ())
    if baseline:
        scores["comparison"] = system.compare(_read_outputs(baseline, rows))
    return scores


def _read_outputs(path: Path, rows: list[Row]) -> Outputs:
    return Outputs(read_outputs(path, [row.target for row in rows]), rows)


def read_outputs(path: Path, references: list[str]) -> list[str]:
    """One output a line, or all that fairseq-generate printed."""
    lines = list(read_lines(path))
    outputs = [" ".join(line.split()) for line in generated_outputs(lines) or lines]
    if len(outputs) != len(references):
        raise InputError(
            f"{name_of(path)} has {len(outputs):,} outputs for {len(references):,} references; "
            "give one output for each, in the same order"
        )
    printed = zip(printed_references(lines), references, strict=False)
    if others := sum(theirs != ours for theirs, ours in printed):
        note(f"warning: {others:,} references in {name_of(path)} differ from those given")
    return outputs
