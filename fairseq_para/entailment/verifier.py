"""Whether pairs are true to their relations: the rules first, then the oracle for what is left."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fairseq_para.entailment.checks import Flaw, meaning_flaw
from fairseq_para.entailment.pairs import Pair
from fairseq_para.errors import InputError, quoted

if TYPE_CHECKING:
    from fairseq_para.entailment.oracle import Oracle


class Finding(NamedTuple):
    flaw: Flaw | None
    likelihood: float | None  # Of the pair's relation. None if the oracle was not asked.


class Verifier:
    def __init__(self, oracle: Oracle | None, keep: Sequence[str] = ()) -> None:
        """Without an oracle, only the rules are applied. What `keep` matches must survive."""
        self._oracle, self._keep = oracle, [*map(_compiled, keep)]

    def __call__(self, pairs: Sequence[Pair]) -> list[Finding]:
        findings = [Finding(meaning_flaw(pair, self._keep), None) for pair in pairs]
        if self._oracle is None:
            return findings
        left = [row for row, finding in enumerate(findings) if not finding.flaw]
        for row, verdict in zip(left, self._oracle.verdicts([pairs[x] for x in left]), strict=True):
            flaw = Flaw("relation", "the oracle does not find that relation")
            findings[row] = Finding(None if verdict.confirmed else flaw, verdict.likelihood)
        return findings


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"--keep {quoted(pattern)} is not a regular expression: {error}") from None
