"""Whether pairs are true to their relations: the rules first, then the oracle for what is left."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fairseq_para.english.scopes import DOWNWARD, UNCLEAR
from fairseq_para.entailment.checks.flaw import Flaw
from fairseq_para.entailment.checks.rules import TOO_LONG, meaning_flaw
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.polarity import Reading, is_identical, read_polarity
from fairseq_para.entailment.relations import (
    CONTRADICTION,
    DIRECTIONS,
    ENTAILMENT,
    EQUIVALENT,
    FORWARD,
    NEUTRAL,
    REVERSE,
)
from fairseq_para.errors import InputError, quoted

if TYPE_CHECKING:
    from fairseq_para.entailment.oracle import Oracle, Verdict

_ADDS = "it adds something that the source does not say"
_LEAVES_OUT = "it does not say all that the source says"


class Finding(NamedTuple):
    flaw: Flaw | None
    likelihood: float | None  # Of the pair's relation. None if the oracle was not asked.


_OPEN = Finding(None, None)


class Verifier:
    def __init__(self, oracle: Oracle | None, keep: Sequence[str] = ()) -> None:
        """Without an oracle, only the rules are applied. What `keep` matches must survive."""
        self._oracle, self._keep = oracle, compiled(keep)

    def __call__(self, pairs: Sequence[Pair]) -> list[Finding]:
        """Each pair's relation must be a paraphrase relation."""
        readings = [*map(read_polarity, pairs)]
        findings = [*map(self._by_rules, pairs, readings)]
        if self._oracle is None:
            return findings
        left = [row for row, finding in enumerate(findings) if finding == _OPEN]
        verdicts = self._oracle.verdicts([readings[row].asked for row in left])
        for row, verdict in zip(left, verdicts, strict=True):
            findings[row] = _by_oracle(pairs[row].relation, readings[row], verdict)
        return findings

    def _by_rules(self, pair: Pair, reading: Reading) -> Finding:
        # Under "not", it is `forward` that may add a name or a number.
        if flaw := meaning_flaw(pair._replace(relation=reading.asked.relation), self._keep):
            return Finding(flaw, None)
        if is_identical(pair) and pair.relation == EQUIVALENT:
            return Finding(None, 1.0 if self._oracle else None)
        if is_identical(pair):
            return Finding(Flaw("relation", _reason(pair.relation, DIRECTIONS[EQUIVALENT])), None)
        if reading.polarity == UNCLEAR and pair.relation != EQUIVALENT:
            reason = f'it is unclear whether a change under "{reading.trigger}" says more or less'
            return Finding(Flaw("polarity", reason), None)
        return _OPEN


def _by_oracle(relation: str, reading: Reading, verdict: Verdict) -> Finding:
    if verdict.is_cut:
        return Finding(TOO_LONG, None)
    if verdict.confirmed:
        return Finding(None, verdict.likelihood)
    reason = _reason(relation, verdict.classes)
    if reading.polarity == DOWNWARD:
        back, ahead = (NEUTRAL if x == CONTRADICTION else x for x in verdict.classes)
        reason = f'the change is under "{reading.trigger}", so {_reason(relation, (ahead, back))}'
        if (ahead, back) == DIRECTIONS[relation]:  # It was refused for a contradiction alone.
            reason = "it says something else"
    return Finding(Flaw("relation", reason), verdict.likelihood)


def _reason(relation: str, classes: tuple[str, str]) -> str:
    ahead, back = classes
    if ahead == back == ENTAILMENT:
        return f"it says the same, not {'less' if relation == FORWARD else 'more'}"
    if CONTRADICTION in classes:
        return "it contradicts the source"
    if relation == REVERSE:
        return "it says less, not more" if ahead == ENTAILMENT else _LEAVES_OUT
    if relation == FORWARD and back == ENTAILMENT:
        return "it says more, not less"
    return _LEAVES_OUT if ahead == ENTAILMENT or not ahead else _ADDS


def compiled(keep: Sequence[str]) -> list[re.Pattern[str]]:
    """A lone string is one pattern, and not one for each of its characters."""
    return [*map(_pattern, [keep] if isinstance(keep, str) else keep)]


def _pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"--keep {quoted(pattern)} is not a regular expression: {error}") from None
