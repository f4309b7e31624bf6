"""The checks of meaning, and the order in which they run."""

import re
from collections.abc import Callable, Sequence

from fairseq_para.entailment.checks.dates import date_flaw
from fairseq_para.entailment.checks.degree import degree_flaw
from fairseq_para.entailment.checks.flaw import Flaw
from fairseq_para.entailment.checks.form import fragment_flaw, marks_flaw
from fairseq_para.entailment.checks.modality import modality_flaw
from fairseq_para.entailment.checks.names import name_flaw
from fairseq_para.entailment.checks.negation import negation_flaw
from fairseq_para.entailment.checks.persons import person_flaw
from fairseq_para.entailment.checks.quantities import quantity_flaw
from fairseq_para.entailment.checks.requests import request_flaw
from fairseq_para.entailment.checks.roles import roles_flaw
from fairseq_para.entailment.checks.sentence import Sentence
from fairseq_para.entailment.checks.verbatim import code_flaw, keep_flaw, masked, unmasked
from fairseq_para.entailment.checks.wording import empty_flaw, wording_flaw
from fairseq_para.entailment.pairs import Pair

Check = Callable[[Sentence, Sentence, str], Flaw | None]  # Source, output and relation.

_PROTECTING: tuple[Check, ...] = (date_flaw, quantity_flaw, name_flaw)
_CHECKS: tuple[Check, ...] = (
    fragment_flaw,
    marks_flaw,
    negation_flaw,
    *_PROTECTING,
    request_flaw,
    modality_flaw,
    person_flaw,
    degree_flaw,
    roles_flaw,
)


def meaning_flaw(pair: Pair, keep: Sequence[re.Pattern[str]] = ()) -> Flaw | None:
    """The first sign that the output is untrue to its source. A copy has none."""
    if pair.target == pair.source and pair.target.strip():
        return None
    return empty_flaw(pair) or _first_flaw(pair, keep, _CHECKS)


def protected_flaw(pair: Pair, keep: Sequence[re.Pattern[str]] = ()) -> Flaw | None:
    """The first change to a quantity, date, name, piece of code or match of `keep`."""
    return _first_flaw(pair, keep, _PROTECTING)


def target_flaw(pair: Pair, keep: Sequence[re.Pattern[str]] = ()) -> Flaw | None:
    """The first change that would give a request another target. Its mood and tone are free."""
    return _first_flaw(pair, keep, (negation_flaw, *_PROTECTING, degree_flaw, roles_flaw))


def failed_check(pair: Pair) -> str | None:
    """The name of the first check of wording or meaning that the pair fails, if any."""
    flaw = wording_flaw(pair) or meaning_flaw(pair)
    return flaw.name if flaw else None


def _first_flaw(
    pair: Pair, keep: Sequence[re.Pattern[str]], checks: Sequence[Check]
) -> Flaw | None:
    if flaw := keep_flaw(pair, keep) or code_flaw(pair):
        return flaw
    source, output = map(Sentence, masked(pair))
    flaw = next(filter(None, (check(source, output, pair.relation) for check in checks)), None)
    return flaw and unmasked(flaw, pair)
