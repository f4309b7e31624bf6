"""What a check reports."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from fairseq_para.english.sentence import Sentence
from fairseq_para.entailment.relations import FORWARD, REVERSE

_MAX_SHOWN = 60  # Characters of one quotation, so that a reason fits a table's cell.


class Flaw(NamedTuple):
    name: str
    reason: str  # One line with no tab.


Check = Callable[[Sentence, Sentence, str], Flaw | None]  # Source, output and relation.


def shown(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _MAX_SHOWN else f'"{text[:_MAX_SHOWN]}..."'


def difference(
    name: str, noun: str, lost: Iterable[str], added: Iterable[str], relation: str = ""
) -> Flaw | None:
    """`forward` may drop a detail and `reverse` may add one, but no relation may do both."""
    old, new = next(iter(lost), None), next(iter(added), None)
    if old is not None and new is not None:
        return Flaw(name, f"the {noun} {shown(old)} became {shown(new)}")
    if old is not None and relation != FORWARD:
        return Flaw(name, f"the {noun} {shown(old)} was lost")
    if new is not None and relation != REVERSE:
        return Flaw(name, f"the {noun} {shown(new)} was added")
    return None
