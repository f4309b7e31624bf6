"""Tells NLI rows from parallel ones, and which settings apply to each."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_para.augmenting.nli import DEFAULT_RULES, NEW_NLI_ROWS, NliRows
from fairseq_para.augmenting.parallel import NEW_WORDINGS, ParallelRows
from fairseq_para.datasets.rows import ROWS
from fairseq_para.entailment.nli import NLI
from fairseq_para.entailment.projection import Change
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.errors import InputError
from fairseq_para.files.documents import Opened
from fairseq_para.paraphrasing.sampling import SearchSettings

Kind = NliRows | ParallelRows


@dataclass(frozen=True)
class RowSettings:
    """Each is None where the user did not choose, since the default depends on the kind."""

    rules: str | None = None
    relations: Sequence[str] | None = None
    side: str | None = None
    per_row: int | None = None


def kind_of(file: Opened, rows: RowSettings, search: SearchSettings) -> Kind:
    has_header = {*ROWS.required} <= file.named_fields(ROWS)
    has_three_cells = not file.is_json and file.first.count("\t") == 2
    if {*Change._fields} <= file.named_fields(NLI) or (has_three_cells and not has_header):
        return NliRows(
            file.name,
            rows.rules or DEFAULT_RULES,
            rows.relations or PARAPHRASE_RELATIONS,
            [rows.side] if rows.side else Change._fields,
            rows.per_row or NEW_NLI_ROWS,
            search.seed,
            checks_polarity=not search.fast,
        )
    # What is no object, or has tabs, gets a more exact message from its reader.
    first = file.first
    if first and not has_header and (first[0] == "{" if file.is_json else "\t" not in first):
        raise InputError(
            f"{file.name}, line 1: name the fields premise, hypothesis and label, or source and "
            "target, or give --field NAME=COLUMN; to reword plain lines, use "
            "`fairseq-para paraphrase`"
        )
    if rows.rules or rows.relations or rows.side:
        raise InputError(
            f"{file.name} holds sources and targets; --rules, --relations and --side need NLI"
        )
    return ParallelRows(file.name, rows.per_row or NEW_WORDINGS, has_header)
