"""From a user's NLI or parallel rows to the same file with new rows. It streams and resumes."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from fairseq_para.augmenting.counts import summary
from fairseq_para.augmenting.nli import NEW_NLI_ROWS, NliRows
from fairseq_para.augmenting.parallel import NEW_WORDINGS, ParallelRows
from fairseq_para.augmenting.rewording import Rewording
from fairseq_para.augmenting.state import State, opened_state
from fairseq_para.datasets.rows import ROWS
from fairseq_para.entailment.nli import NLI
from fairseq_para.entailment.projection import Change
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.errors import InputError
from fairseq_para.files.documents import Entry, Opened
from fairseq_para.files.records import first_text, has_json_name
from fairseq_para.memory import release_freed_memory
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.progress import counting, note

ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class RowChoices:
    """Each is None where the user did not choose."""

    rules: str | None
    relations: Sequence[str] | None
    side: str | None
    per_row: int | None


@dataclass(frozen=True)
class ModelChoices:
    model: Path
    oracle: str | None
    oracle_labels: str | None
    int8: bool
    fast: bool
    samples: int
    seed: int
    device: str | None


@dataclass(frozen=True)
class Augment:
    path: Path
    out: Path
    cache: Path | None
    rows: RowChoices
    models: ModelChoices

    def run(self) -> str:
        """The summary of what was kept and dropped."""
        file = Opened(self.path)
        kind = self._kind_of(file)
        document = file.document(kind.schema, kind.added)
        if has_json_name(self.out) and not file.is_json:
            raise InputError(f"{file.name} is a table, so --out cannot be named {self.out.name}")
        with opened_state(self.out, self.cache) as state:
            warnings: dict[str, None] = {}
            digest = state.take(_checked(document.entries(), kind, warnings))
            if not state.total:
                raise InputError(f"{file.name} has no rows")
            for text in warnings:
                note(f"warning: {text}")
            rewording, settings = self._rewording(state)
            run = {"input": [digest, document.header()], **settings, **asdict(self.rows)}
            state.begin(run, document.header())
            if state.done:
                is_whole = state.done == state.total
                note(
                    f"{self.out} is finished" if is_whole else f"resuming after {state.done:,} rows"
                )
            entries = state.entries_left()
            with counting(state.total, "row", state.done) as advance:
                while chunk := list(islice(entries, ROWS_AT_ONCE)):
                    lines = []
                    made = kind.new_rows(chunk, rewording, state.counts)
                    for entry, new in zip(chunk, made, strict=True):
                        old = kind.changes_to_old(entry) if new else {}
                        lines += [document.line(entry, changes) for changes in (old, *new)]
                    state.write(lines, len(chunk))
                    advance(len(chunk))
                    release_freed_memory()
            state.finish()
        return summary(state.total, state.counts)

    def _kind_of(self, file: Opened) -> NliRows | ParallelRows:
        rows, has_header = self.rows, {*ROWS.required} <= file.named_fields(ROWS)
        has_three_cells = not file.is_json and first_text(file.head).count("\t") == 2
        if {*Change._fields} <= file.named_fields(NLI) or (has_three_cells and not has_header):
            return NliRows(
                file.name,
                rows.rules or "sound",
                rows.relations or PARAPHRASE_RELATIONS,
                [rows.side] if rows.side else Change._fields,
                rows.per_row or NEW_NLI_ROWS,
                self.models.seed,
                is_cautious=not self.models.fast,
            )
        # What is no object, or has tabs, gets a more exact message from its reader.
        first = first_text(file.head)
        if first and not has_header and (first[0] == "{" if file.is_json else "\t" not in first):
            raise InputError(
                f"{file.name}, line 1: name the fields premise, hypothesis and label, or source "
                "and target; to reword plain lines, use `fairseq-para paraphrase`"
            )
        if rows.rules or rows.relations or rows.side:
            raise InputError(
                f"{file.name} holds sources and targets; --rules, --relations and --side need NLI"
            )
        return ParallelRows(file.name, rows.per_row or NEW_WORDINGS, has_header)

    def _rewording(self, state: State) -> tuple[Rewording, dict[str, object]]:
        # These import fairseq, which takes seconds.
        from fairseq_para.paraphrasing.generator import ParaphraseGenerator
        from fairseq_para.training.stored_model import StoredModel

        chosen, stored = self.models, StoredModel(self.models.model)
        if not stored.is_paraphraser:
            raise InputError(f"{chosen.model} is no paraphraser; give a folder of fit-paraphraser")
        oracle: ModelChoice | None = None
        if not chosen.fast:
            oracle = stored.oracle(chosen.oracle, chosen.oracle_labels, chosen.int8)
        settings: dict[str, object] = {
            "model": _digest(stored.checkpoint),
            "oracle": oracle and [oracle.name, oracle.labels, oracle.int8],
            "samples": chosen.samples,
            "seed": chosen.seed,
        }
        writer = ParaphraseGenerator(stored, chosen.device)
        return Rewording(writer, oracle, chosen.samples, chosen.seed, state, settings), settings


def _checked(
    entries: Iterator[Entry], kind: NliRows | ParallelRows, warnings: dict[str, None]
) -> Iterator[tuple[Entry, bytes]]:
    for entry in entries:
        if entry.fields.get("label", "").strip().isdecimal():
            warnings["the labels 0, 1 and 2 are read as entailment, neutral and contradiction"] = (
                None
            )
        if entry.fields.get("semeval_set", "train").strip().lower() != "train":
            warnings["SICK's trial and test rows get new rows too; train on SemEval_set TRAIN"] = (
                None
            )
        yield entry, kind.check(entry)


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
