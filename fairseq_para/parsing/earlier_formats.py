"""How earlier releases of `fit` saw a user's rows, so that it still recognises those folders.

Nothing here may change with the readers or writers.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from fairseq_para.datasets.rows import Corpus, Row
from fairseq_para.files.versions import digest
from fairseq_para.parsing.fit_data import FitData
from fairseq_para.training.model_folder import ModelFolder

_LAST_FORMAT = 2
_FIELDS = ("source", "target", "paraphrase", "group", "template", "domain")
_QUOTED = re.compile(r' *"[^"]*(?:""[^"]*)*" *')


class EarlierData(FitData):
    """With white space squeezed, and with outliers."""

    def digest(self, *splits: str) -> str:
        return digest(line for split in splits for line in _table(self.splits.get(split, [])))


def data_as_begun(data: FitData, folder: ModelFolder) -> FitData:
    record = folder.read_record()
    begun = record.get("run", {}).get("data")
    if not (record and folder.has_checkpoints()) or begun == data.digest("train", "valid"):
        return data
    # They held out the rows of `augment` like any others.
    corpora = {split: replace(x, augmented=frozenset()) for split, x in data.corpora.items()}
    summaries = [corpus.summary() for corpus in corpora.values()]
    if begun == (unmarked := FitData.of(corpora, summaries)).digest("train", "valid"):
        return replace(unmarked, values=data.values)
    if record["format_version"] > _LAST_FORMAT:
        return data
    corpora = {split: _squeezed(corpus) for split, corpus in corpora.items()}
    return EarlierData.of(corpora, summaries, keeps_outliers=True)


def aux_as_begun(folder: ModelFolder) -> str | None:
    """In format 1 the default was "both"."""
    record = folder.read_record()
    was_default = record.get("format_version") == 1 and record.get("run", {}).get("aux") == "both"
    return "both" if was_default and folder.has_checkpoints() else None


def _squeezed(corpus: Corpus) -> Corpus:
    rows = [Row(*(" ".join(x.replace("\ufeff", "").split()) for x in row)) for row in corpus.rows]
    return replace(corpus, rows=rows)


def _table(rows: Sequence[Row]) -> list[str]:
    fields = [name for name in _FIELDS if any(getattr(row, name) for row in rows)]
    table = [fields, *([getattr(row, name) for name in fields] for row in rows)]
    marked = [cell for cells in table for cell in cells if '"' in cell]
    if any('""' in cell[1:-1] for cell in marked) and all(map(_QUOTED.fullmatch, marked)):
        table = [['"' + cell.replace('"', '""') + '"' for cell in cells] for cells in table]
    return ["\t".join(cells) for cells in table]
