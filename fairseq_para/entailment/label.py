"""Labels pairs with the oracle, in bounded memory, and resumably if they go to a file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.polarity import PolarOracle
from fairseq_para.entailment.relations import INVALID
from fairseq_para.errors import InputError
from fairseq_para.files.reading import name_of, read_json
from fairseq_para.files.resuming import Entries, GrowingFile, Record
from fairseq_para.files.streaming import chunks, count_lines
from fairseq_para.files.versions import stamp
from fairseq_para.pretrained.choices import FAST_ORACLE, ORACLE, ModelChoice
from fairseq_para.progress import counted_chunks, note

if TYPE_CHECKING:
    from fairseq_para.entailment.oracle import Oracle

# A stopped run goes on from a whole chunk, since in low precision an answer depends on its batch.
PAIRS_AT_ONCE = 512


@dataclass
class Labelling:
    path: Path
    read: Callable[[Path], Iterator[Pair]]
    oracle: ModelChoice
    device: str | None
    keeps_labels: bool = False
    counts: Counter[str] = field(default_factory=Counter, init=False)
    _minds_polarity: bool = field(default=True, init=False)

    def lines(self) -> Iterator[str]:
        total = count_lines(self.path, self.read)
        for chunk in chunks(self.path, self.read(self.path), total, PAIRS_AT_ONCE):
            yield from (pair.line() for pair in self._with_relations(chunk))

    def write(self, out: Path) -> None:
        """`out` appears when it is whole. Until then, the work is in `out.partial`."""
        total, pairs = count_lines(self.path, self.read), self.read(self.path)
        # A run of an earlier release ends as it began, so that one file has one kind of label.
        begun = _begun_run(out)
        self._minds_polarity = not begun or "polarity" in begun
        made_from = _made_from(self.oracle) | ({"polarity": True} if self._minds_polarity else {})
        output = GrowingFile(out, _record(out))
        with output.claim("label", made_from):
            _format_2_path(out).unlink(missing_ok=True)
            if out.exists():
                self._skip_labelled(pairs, out, is_whole=True)
                note(f"{out} is already labelled")
                return
            self._skip_labelled(pairs, output.partial, is_whole=False)
            if done := self.counts.total():
                note(f"resuming after {done:,} lines")
            for chunk in counted_chunks(pairs, PAIRS_AT_ONCE, total, "line", done):
                output.append(
                    "".join(f"{x.line()}\n" for x in self._with_relations(chunk)).encode()
                )
            output.finish()

    def _skip_labelled(self, pairs: Iterator[Pair], path: Path, is_whole: bool) -> None:
        """The input is checked against the output, since a pipe has no digest until it ends."""
        refusal = InputError(
            f"{path} holds other pairs than {name_of(self.path)}; remove it or use a new --out"
        )
        with open(path, encoding="utf-8", errors="replace", newline="\n") as file:
            for line in file:
                written, given = Pair(*line.removesuffix("\n").split("\t", 2)), next(pairs, None)
                if given is None or given[:2] != written[:2]:
                    raise refusal
                self.counts[written.relation] += 1
        if is_whole and next(pairs, None) is not None:
            raise refusal

    def _with_relations(self, pairs: Sequence[Pair]) -> list[Pair]:
        def is_open(pair: Pair) -> bool:
            return any(pair) and not (self.keeps_labels and pair.relation)

        asked = [pair for pair in pairs if is_open(pair) and pair.is_whole()]
        answers = dict(zip(asked, self._oracle.relations(asked) if asked else (), strict=True))
        labelled = [
            x._replace(relation=answers.get(x, INVALID)) if is_open(x) else x for x in pairs
        ]
        self.counts.update(pair.relation for pair in labelled)
        return labelled

    @cached_property
    def _oracle(self) -> Oracle | PolarOracle:
        from fairseq_para.entailment.oracle import Oracle  # Imports torch, which takes seconds.

        oracle = Oracle(self.oracle, self.device, exact=False)
        return PolarOracle(oracle) if self._minds_polarity else oracle


def default_oracle(out: Path | None) -> str:
    """A run that was begun with the default of an earlier release keeps it."""
    return FAST_ORACLE if out and _begun_run(out).get("oracle") == FAST_ORACLE else ORACLE


def _begun_run(out: Path) -> Entries:
    return GrowingFile(out, _record(out)).begun_run()


def _record(out: Path) -> Record:
    return Record.beside(out, partial(_format_2_record, _format_2_path(out), out))


def _format_2_path(out: Path) -> Path:
    return out.with_name(f".{out.name}.oracle")


def _made_from(oracle: ModelChoice) -> dict[str, object]:
    return {"oracle": oracle.name, "oracle_labels": oracle.labels, "int8": oracle.int8}


def _format_2_record(path: Path, out: Path) -> Entries:
    """That format recorded only the oracle, and took each whole chunk of lines as committed."""
    if not path.exists():
        return {}
    then, committed = read_json(path), 0
    if (unfinished := GrowingFile.partial_of(out)).exists():
        with open(unfinished, "rb") as file:
            for number, line in enumerate(file, 1):
                if number % PAIRS_AT_ONCE == 0 and line.endswith(b"\n"):
                    committed = file.tell()
    oracle = ModelChoice(then["name"], "--oracle", then["labels"], then["int8"])
    return stamp(run=_made_from(oracle), written={"bytes": committed})
