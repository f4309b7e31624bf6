"""The rows of one fit: read, checked, and with validation rows held out if none were given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_para.datasets.corpus import read_corpus, table_lines
from fairseq_para.datasets.rows import Corpus, Row
from fairseq_para.datasets.splits import (
    SEED,
    VALID_SHARE,
    shared_templates,
    split_naive,
    split_realistic,
    without_leaks,
)
from fairseq_para.errors import InputError
from fairseq_para.files.versions import digest
from fairseq_para.text.names import wordings_and_frames

MAX_VALID_ROWS = 2000

_MIN_ROWS_TO_HOLD_OUT = 20
_UNWRITABLE_SHARE = 0.1


@dataclass(frozen=True)
class FitData:
    splits: dict[str, list[Row]]
    notes: list[str]

    @classmethod
    def read(
        cls, train: Path, valid: Path | None, test: Path | None, domains: bool = False
    ) -> "FitData":
        paths = {"train": train, "valid": valid, "test": test}
        corpora = {split: read_corpus(path) for split, path in paths.items() if path}
        splits = {split: corpus.rows for split, corpus in corpora.items()}
        notes = [corpus.summary() for corpus in corpora.values()]
        if domains:
            _check_domains(corpora)
        elif any(row.domain for rows in splits.values() for row in rows):
            splits = {k: [row._replace(domain="") for row in rows] for k, rows in splits.items()}
            notes.append("the domain field is ignored; add --domains to tell the model each row's")
        if not valid:
            splits["train"], splits["valid"], how = _hold_out(splits["train"])
            notes.append(how)
        return cls(splits, notes + _warnings(splits))

    def domains(self) -> list[str]:
        return sorted({row.domain for rows in self.splits.values() for row in rows} - {""})

    def digest(self, *splits: str) -> str:
        return digest(line for split in splits for line in table_lines(self.splits.get(split, [])))


def _check_domains(corpora: dict[str, Corpus]) -> None:
    known = {row.domain for row in corpora["train"].rows} - {""}
    for corpus in corpora.values():
        if row := next((row for row in corpus.rows if row.domain not in known), None):
            cause = (
                f"domain {row.domain!r}, which no training row has" if row.domain else "no domain"
            )
            raise InputError(
                f"{corpus.name}: the row {row.source[:60]!r} has {cause}; "
                "fill in its domain field, or leave out --domains"
            )


def _hold_out(rows: list[Row]) -> tuple[list[Row], list[Row], str]:
    if len(rows) < _MIN_ROWS_TO_HOLD_OUT:
        return rows, rows, "too few rows to hold any out, so validation uses the training rows"
    # One seed for all fits, so that runs with different --seed share their validation rows.
    share = min(VALID_SHARE, MAX_VALID_ROWS / len(rows))
    if any(row.template for row in rows):
        kept, held = split_realistic(rows, share, SEED)
        if share / 2 <= len(held) / len(rows) <= share * 2:
            return kept, held, f"held out {len(held):,} rows for validation, as whole templates"
    kept, held = split_naive(rows, share, SEED)
    return kept, held, f"held out {len(held):,} random rows for validation"


def _warnings(splits: dict[str, list[Row]]) -> list[str]:
    train, warnings = splits["train"], []
    if not _has_paraphrases(train):
        warnings.append("no training row has a paraphrase, so the paraphrase losses do nothing")
    if shared := shared_templates(train, splits.get("test", [])):
        warnings.append(f"{len(shared):,} of the test set's wordings are also in training")
    if without_leaks(train, splits.get("test", [])) != train:
        warnings.append(
            "some training paraphrases are test wordings; `prepare --test` removes them"
        )
    return warnings


def _has_paraphrases(rows: Sequence[Row]) -> bool:
    has_groups = any(row.group for row in rows)
    wording: dict[str, str] = {}
    for row in rows:
        key = row.group if has_groups else row.target
        if row.paraphrase not in ("", row.source):
            return True
        if key and wording.setdefault(key, row.source) != row.source:
            return True
    if has_groups:
        return False
    distinct = set(wordings_and_frames((row.source.split(), row.target.split()) for row in rows))
    return len(distinct) > len({frame for _, frame in distinct})


def unwritable_warnings(train: Sequence[Row], valid: Sequence[Row]) -> list[str]:
    known = {word for row in train for word in row.target.split()}
    new_words = (set(row.target.split()).difference(row.source.split()) for row in valid)
    share = sum(not words <= known for words in new_words) / len(valid)
    warning = (
        f"{share:.0%} of validation targets hold a word that is in no training target and not "
        "in their own source; put spaces around names and punctuation, or use --subwords"
    )
    return [warning] if share > _UNWRITABLE_SHARE else []
