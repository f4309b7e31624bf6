"""The chance that an answer is right.

    confidence = σ(w · [1, log-probability a step, log-odds over the rest, u, z]) · in scope
    in scope   = σ(2 · (z + 3))

u counts the source's unseen words. z is the wording's familiarity, in standard deviations from the
validation rows' mean. The weights are fitted on those rows. None of them is out of scope, so the
second factor is fixed.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from fairseq_para.decoding.limits import BEAM
from fairseq_para.evaluation.matching import matches
from fairseq_para.parsing.familiarity import Familiarity, count_bigrams
from fairseq_para.text.normalising import Pairs
from fairseq_para.text.readings import PairReader, Reading
from fairseq_para.text.tokens import normal_words

# A few validation rows cannot show the weights, so the fit is drawn towards these.
_USUAL_WEIGHTS, _THEIR_DEVIATIONS = (0.1, 2.25, 0.45, -0.3, 0.2), (0.7, 0.5, 0.1, 0.1, 0.15)
_MAX_LOG_ODDS, _MAX_UNSEEN = 9.0, 6
_SCOPE_SLOPE, _SCOPE_EDGE = 2.0, -3.0
_NO_KNOWN_WORD = -4.5  # A small corpus makes any short wording look fairly usual.
_LEAST_SPREAD = 0.8  # Nats. Where validation only repeats wordings, a new one is still in scope.


class Candidate(NamedTuple):
    output: str
    log_prob: float
    steps: int


class Beam(NamedTuple):
    source: str
    candidates: list[Candidate]  # The best first.

    @property
    def output(self) -> str:
        return self.candidates[0].output if self.candidates else ""

    def distinct(self) -> list[Candidate]:
        """Outputs that match, as JSON does in any order, are one with all their probability."""
        merged: list[Candidate] = []
        for found in self.candidates:
            same = next((n for n, x in enumerate(merged) if matches(found.output, x.output)), None)
            if same is None:
                merged.append(found)
            else:
                both = float(np.logaddexp(merged[same].log_prob, found.log_prob))
                merged[same] = merged[same]._replace(log_prob=both)
        return merged


@dataclass(frozen=True)
class Confidence:
    """Plain data, for a checkpoint. With the defaults it knows nothing of the training rows."""

    weights: Sequence[float] = _USUAL_WEIGHTS
    bigrams: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    words: Sequence[str] = ()  # Those in values too.
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(
        cls, reader: PairReader, train: Pairs, judged: Sequence[tuple[Beam, bool]]
    ) -> "Confidence":
        """`judged` has beams for rows that were not trained on, and whether each is right."""
        from scipy.optimize import minimize

        if not judged:
            return cls()
        beams, correct = zip(*judged, strict=True)
        words = sorted({word for source, _ in train for word in normal_words(source)})
        found = cls(bigrams=count_bigrams(reader(*pair).wording for pair in train), words=words)
        wordings = [reader(beam.source, beam.output).wording for beam in beams]
        scores = [*map(found._familiarity, wordings)]
        spread = max(_LEAST_SPREAD, float(np.std(scores)))
        found = replace(found, mean=float(np.mean(scores)), spread=spread)
        features = np.array([*map(found._features, beams, wordings)])

        def loss(weights: np.ndarray) -> float:
            chances = _chances(features, weights).clip(1e-6, 1 - 1e-6)
            away = (weights - _USUAL_WEIGHTS) / _THEIR_DEVIATIONS
            return away @ away / 2 - np.log(np.where(correct, chances, 1 - chances)).sum()

        return replace(found, weights=minimize(loss, _USUAL_WEIGHTS).x.tolist())

    def __call__(
        self, beam: Beam, reader: Callable[[str, str], Reading], more: Sequence[Candidate] = ()
    ) -> list[tuple[str, float]]:
        """Each distinct output with its confidence, the best first. `more` do not sway that one's.

        The others' are in proportion to the model's probabilities, and no more than is left.
        """
        if not beam.candidates:
            return [("", 0.0)]
        seen = {found.output for found in beam.candidates}
        every = [*beam.candidates, *(found for found in more if found.output not in seen)]
        best, *others = Beam(beam.source, every).distinct()
        features = self._features(beam, reader(beam.source, beam.output).wording)
        first = float(_chances(np.array(features), np.array(self.weights)))
        found, left = [(best.output, first)], 1 - first
        for other in sorted(others, key=lambda x: -x.log_prob):
            share = min(left, first * math.exp(min(0, other.log_prob - best.log_prob)))
            found.append((other.output, share))
            left -= share
        return found

    def _features(self, beam: Beam, wording: Sequence[str]) -> list[float]:
        best, *others = beam._replace(candidates=beam.candidates[:BEAM]).distinct()
        odds = best.log_prob - logsumexp([x.log_prob for x in others]) if others else math.inf
        usualness = (self._familiarity(wording) - self.mean) / self.spread if self.bigrams else 0
        if self.bigrams and self.bigrams.keys().isdisjoint(wording):
            usualness = min(usualness, _NO_KNOWN_WORD)
        per_step = beam.candidates[0].log_prob / best.steps
        unseen = sum(x not in self._known for x in normal_words(beam.source)) if self.words else 0
        return [1, per_step, min(odds, _MAX_LOG_ODDS), min(unseen, _MAX_UNSEEN), usualness]

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _familiarity(self) -> Familiarity:
        return Familiarity(self.bigrams)


def _chances(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return expit(features @ weights) * expit(_SCOPE_SLOPE * (features[..., -1] - _SCOPE_EDGE))
