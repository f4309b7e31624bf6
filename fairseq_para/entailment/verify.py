"""Puts a user's own pairs through the checks, and answers each with `ok` or a reason."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from fairseq_para.entailment.checks.flaw import Flaw
from fairseq_para.entailment.checks.wording import wording_flaw
from fairseq_para.entailment.pairs import Pair, placed_pairs
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS, RELATIONS, parse_relation
from fairseq_para.entailment.verifier import Verifier, compiled
from fairseq_para.errors import InputError
from fairseq_para.files.reading import clean
from fairseq_para.files.schema import NO_COLUMNS, Columns
from fairseq_para.files.streaming import chunks, count_lines
from fairseq_para.pretrained.choices import LARGE_ORACLE, ModelChoice
from fairseq_para.progress import counted_chunks
from fairseq_para.text.language import LanguageWatch

OK = "ok"
PAIRS_AT_ONCE = 64  # Some seconds of work on a CPU, so that answers and progress keep coming.


@dataclass
class Verifying:
    oracle: ModelChoice
    device: str | None = None
    keep: Sequence[str] = ()
    min_change: float = 0
    counts: Counter[str] = field(default_factory=Counter, init=False)  # Of `ok` and each flaw.
    _language: LanguageWatch = field(default_factory=LanguageWatch, init=False)

    def __post_init__(self) -> None:
        compiled(self.keep)  # Refuses a bad pattern before any model is loaded.
        if not 0 <= self.min_change <= 1:
            raise InputError(f"min_change is {self.min_change}; give a share from 0 to 1")

    def lines(self, path: Path, columns: Columns = NO_COLUMNS) -> Iterator[str]:
        read = partial(_read, columns=columns)
        for chunk in chunks(path, read(path), count_lines(path, read), PAIRS_AT_ONCE):
            answers = iter(self.answers([pair for pair in chunk if any(pair)]))
            yield from ("\t".join([*pair, next(answers)]) if any(pair) else "" for pair in chunk)

    def answers(self, pairs: Sequence[Pair]) -> list[str]:
        for pair in pairs:
            self._language.read(pair.source)
        flaws = {pair: _unfit(pair) for pair in pairs}
        if asked := [pair for pair, flaw in flaws.items() if not flaw]:
            for pair, (flaw, _) in zip(asked, self._verifier(asked), strict=True):
                too_close = wording_flaw(pair, self.min_change) if self.min_change else None
                flaws[pair] = flaw or too_close
        found = [flaws[pair] for pair in pairs]
        self.counts.update(flaw.name if flaw else OK for flaw in found)
        return [flaw.reason if flaw else OK for flaw in found]

    def summary(self) -> str:
        refused = ", ".join(f"{x} {count:,}" for x, count in self.counts.most_common() if x != OK)
        passed = f"{self.counts[OK]:,} of {self.counts.total():,} pairs are ok"
        return f"{passed}; refused for: {refused}" if refused else passed

    @cached_property
    def _verifier(self) -> Verifier:
        from fairseq_para.entailment.oracle import Oracle  # Imports torch, which takes seconds.

        return Verifier(Oracle(self.oracle, self.device, exact=False), self.keep)


def verify_rows(
    rows: Iterable[Sequence[str]],
    *,
    keep: Sequence[str] = (),
    min_change: float = 0,
    oracle: str | None = None,
    oracle_labels: str | None = None,
    device: str | None = None,
    int8: bool = False,
) -> list[str]:
    """For each (X, Y, relation), "ok" or the reason why not."""
    choice = ModelChoice(oracle or LARGE_ORACLE, "--oracle", oracle_labels, int8)
    verifying = Verifying(choice, device, keep, min_change)
    pairs = [_pair_of(row, f"row {number}") for number, row in enumerate(rows, 1)]
    parts = counted_chunks(iter(pairs), PAIRS_AT_ONCE, len(pairs), "pair")
    return [answer for part in parts for answer in verifying.answers(part)]


def _read(path: Path, columns: Columns) -> Iterator[Pair]:
    for place, pair in placed_pairs(path, columns):
        if any(pair) and not pair.relation:
            raise InputError(
                f"{place}: no relation; write X<TAB>Y<TAB>relation, "
                "or add it with `fairseq-para label`"
            )
        yield pair


def _pair_of(row: object, place: str) -> Pair:
    fields = [*row] if isinstance(row, Iterable) and not isinstance(row, str | Mapping) else []
    if len(fields) != len(Pair._fields) or not all(isinstance(text, str) for text in fields):
        raise InputError(f"{place} is not three strings; give a list of (X, Y, relation)")
    source, target, relation = fields
    return Pair(
        clean(source, place), clean(target, place), parse_relation(relation, place, RELATIONS)
    )


def _unfit(pair: Pair) -> Flaw | None:
    """`label` and `paraphrase` write such rows, so they get an answer and stop nothing."""
    if not pair.is_whole():
        return Flaw("empty", f"the {'paraphrase' if pair.source else 'source'} is empty")
    if pair.relation not in PARAPHRASE_RELATIONS:
        return Flaw("relation", f'"{pair.relation}" is not the relation of a paraphrase')
    return None
