"""What stands between a user's text and a model's: a domain's tag, and subwords."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError
from fairseq_para.files.reading import clean
from fairseq_para.text.subwords import KINDS
from fairseq_para.text.subwords import _Library as Subwords


@dataclass(frozen=True)
class ModelText:
    domains: Sequence[str] = ()
    subwords: Subwords | None = None

    @classmethod
    def of_run(cls, run: Mapping[str, Any], subword_file: Path) -> "ModelText":
        kind = run.get("subwords")
        return cls(run.get("domains", ()), KINDS[kind](subword_file.read_bytes()) if kind else None)

    def check_domain(self, domain: str) -> None:
        if domain and not self.domains:
            raise InputError("this model has no domains; leave out the domain")
        if self.domains and domain not in self.domains:
            raise InputError(f"choose this model's --domain from {', '.join(self.domains)}")

    def source(self, text: str, domain: str, place: str) -> str:
        return self._split(f"{domain}: {text}" if domain and text else text, place)

    def rows(self, rows: Sequence[Row], split: str) -> list[Row]:
        return [self._row(row, f"{split} row {number}") for number, row in enumerate(rows, 1)]

    def output(self, text: str) -> str:
        return self.subwords.join(text) if self.subwords else text

    def _row(self, row: Row, place: str) -> Row:
        target = self._split(row.target, place)
        if self.output(target) != row.target:
            raise InputError(
                f"{place}: the target holds the mark that joins subwords (▁ or @@), which would "
                "be lost; remove it, or choose the other --subwords"
            )
        return row._replace(
            source=self.source(row.source, row.domain, place),
            target=target,
            paraphrase=self.source(row.paraphrase, row.domain, place),
            # Each domain's file may number its groups from one.
            group=f"{row.domain}: {row.group}" if row.domain and row.group else row.group,
        )

    def _split(self, text: str, place: str) -> str:
        if self.subwords:
            return clean(self.subwords.split(text), f"{place}, as subwords")
        return clean(text, place)
