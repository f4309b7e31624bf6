"""The chance that an answer is right, and that its intent or one of its values is.

    chance of a part = whole + (in scope − whole) · share

A part is right if the whole is. If the request is in scope and the whole is wrong, the part may be
right still: `share` is how much of the other outputs' probability keeps it.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fairseq_para.answering.beams import Beam, Candidate
from fairseq_para.text.intents import intent_of
from fairseq_para.values.rendering import Rendered, Value

# For the outputs beyond the beam: their share, and the chance that they keep a part.
_UNSEEN, _KEPT_UNSEEN = 0.1, 0.5


class Judgement(NamedTuple):
    beam: Beam  # With no output twice.
    whole: float  # Of the best output, whether or not it is withheld.
    in_scope: float
    is_ruled_out: bool = False  # It is plainly out of scope.

    def outputs(self, more: Sequence[Candidate] = ()) -> list[tuple[Rendered, float]]:
        """Each with its confidence, the best first. `more` do not sway that one's.

        The others' are in proportion to the model's probabilities, and no more than is left.
        """
        if not (best := self.beam.candidates[0]).rendered.text:
            return [(best.rendered, 0.0)]
        seen = {"", *(found.rendered.text for found in self.beam.candidates)}
        new = [found for found in more if found.rendered.text not in seen]
        _, *others = Beam([*self.beam.candidates, *new]).distinct() if new else self.beam.candidates
        found, left = [(best.rendered, self.whole)], 1 - self.whole
        for other in sorted(others, key=lambda x: -x.log_prob):
            share = min(left, self.whole * math.exp(min(0, other.log_prob - best.log_prob)))
            found.append((other.rendered, share))
            left -= share
        return found

    def intents(self) -> dict[str, float]:
        """The best first. Empty if the output names none."""
        names = [*dict.fromkeys(_intent(x.rendered) for x in self.beam.candidates)]
        if not names[0]:
            return {}
        first = self._chance(_has_intent(names[0]))
        others = {name: self._share(_has_intent(name)) for name in names[1:] if name}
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


def _has_intent(name: str) -> Callable[[Rendered], bool]:
    return lambda output: _intent(output) == name


def _intent(output: Rendered) -> str:
    """One that is withheld for a value still has its intent."""
    return intent_of("".join(output.texts))
