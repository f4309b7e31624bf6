"""Which NLI labels still hold once the premise or the hypothesis is paraphrased."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from fairseq_para.entailment.relations import (
    CONTRADICTION,
    ENTAILMENT,
    EQUIVALENT,
    FORWARD,
    NEUTRAL,
    NON_ENTAILMENT,
    REVERSE,
)

UNCHANGED = "unchanged"


class Change(NamedTuple):
    """Each side's relation to the sentence that it replaces."""

    premise: str
    hypothesis: str


class Allowed(NamedTuple):
    """The relations that each side may take, beside staying as it is."""

    premise: tuple[str, ...]
    hypothesis: tuple[str, ...]

    def changes(self) -> Iterator[Change]:
        """In an order that makes the most of each paraphrase before it needs another."""
        premises, hypotheses = (UNCHANGED, *self.premise), (UNCHANGED, *self.hypothesis)
        places = product(range(len(premises)), range(len(hypotheses)))
        for first, second in sorted(places, key=lambda x: (max(x), min(x), x[1]))[1:]:
            yield Change(premises[first], hypotheses[second])

    def within(self, relations: Sequence[str], sides: Sequence[str]) -> "Allowed":
        return Allowed._make(
            tuple(relation for relation in free if relation in relations and side in sides)
            for side, free in zip(self._fields, self, strict=True)
        )


_SAME, _OR_LESS, _OR_MORE = (EQUIVALENT,), (EQUIVALENT, FORWARD), (EQUIVALENT, REVERSE)

RULES = {
    "sound": {
        ENTAILMENT: Allowed(_OR_MORE, _OR_LESS),
        NON_ENTAILMENT: Allowed(_OR_LESS, _OR_MORE),
        CONTRADICTION: Allowed(_OR_MORE, _OR_MORE),
        NEUTRAL: Allowed(_OR_LESS, _SAME),
    },
    # Of Sancheti, Srinivasan and Rudinger. A premise with more detail may come to entail.
    "published": {
        ENTAILMENT: Allowed(_OR_MORE, _OR_LESS),
        **dict.fromkeys((NON_ENTAILMENT, CONTRADICTION, NEUTRAL), Allowed(_OR_MORE, _SAME)),
    },
}


def agrees(label: str, verdict: str) -> bool:
    """Whether a three-way `verdict` fits a label, which may be of only two classes."""
    return verdict != ENTAILMENT if label == NON_ENTAILMENT else verdict == label
