"""The chance that an answer's intent, or one of its values, is right.

    chance of a part = whole + (in scope − whole) · share

A part is right if the whole is. If the request is in scope and the whole is wrong, the part may be
right still: `share` is how much of the other outputs' probability keeps it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from fairseq_para.answering.beams import Beam
from fairseq_para.text.intents import intent_of
from fairseq_para.values.rendering import Rendered, Value

# For the outputs beyond the beam: their share, and the chance that they keep a part.
_UNSEEN, _KEPT_UNSEEN = 0.1, 0.5


class Parts(NamedTuple):
    beam: Beam
    whole: float  # Of the best output, whether or not it is withheld.
    in_scope: float

    def intents(self) -> dict[str, float]:
        """The best first. Empty if the output names none."""
        names = [*dict.fromkeys(_intent(x.rendered) for x in self.beam.candidates)]
        if not names[0]:
            return {}
        first = self._chance(lambda other: _intent(other) == names[0])
        others = {x: self._share(lambda y, x=x: _intent(y) == x) for x in names[1:] if x}  # type: ignore[misc]
        left = min(first, self.in_scope - first) / (sum(others.values()) or 1)
        ranked = sorted(others, key=lambda name: -others[name])
        return {names[0]: first} | {name: left * others[name] for name in ranked}

    def of_value(self, value: Value) -> float:
        return self._chance(lambda other: value in other.values)

    def _chance(self, keeps: Callable[[Rendered], bool]) -> float:
        has_others = len(self.beam.candidates) > 1
        share = self._share(keeps) if has_others else _KEPT_UNSEEN
        share += _UNSEEN * (_KEPT_UNSEEN - share)
        return self.whole + (self.in_scope - self.whole) * share

    def _share(self, keeps: Callable[[Rendered], bool]) -> float:
        _, *others = self.beam.candidates
        most = max(other.log_prob for other in others)
        weights = [math.exp(other.log_prob - most) for other in others]
        kept = (x for x, other in zip(weights, others, strict=True) if keeps(other.rendered))
        return sum(kept) / sum(weights)


def _intent(output: Rendered) -> str:
    """One that is withheld for a value still has its intent."""
    return intent_of("".join(output.texts))
