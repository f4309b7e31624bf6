"""Puts a user's own pairs through the checks, and answers each with `ok` or a reason."""

from collections.abc import Iterable, Sequence

from fairseq_para.entailment.checks import wording_flaw
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.verifier import Verifier
from fairseq_para.pretrained.choices import ORACLE, ModelChoice

OK = "ok"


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
    from fairseq_para.entailment.oracle import Oracle  # Imports torch, which takes seconds.

    pairs = [Pair(*row) for row in rows]
    model = Oracle(ModelChoice(oracle or ORACLE, "--oracle", oracle_labels, int8), device)
    flaws = (
        finding.flaw or (wording_flaw(pair, min_change) if min_change else None)
        for pair, finding in zip(pairs, Verifier(model, keep)(pairs), strict=True)
    )
    return [flaw.reason if flaw else OK for flaw in flaws]
