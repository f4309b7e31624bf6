"""The chance that an answer is right.

    confidence = σ(w · [1, log-probability a step, log-odds over the rest, u, z]) · in scope
    in scope   = σ(2 · (z + 3))

u counts the wording's unseen words. z is the wording's familiarity, in standard deviations from the
validation rows' mean. The weights are fitted on those rows. None of them is out of scope, so the
second factor is fixed.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import regex

from fairseq_para.answering.beams import Beam, Candidate
from fairseq_para.answering.familiarity import Familiarity, count_bigrams, hidden_bigrams
from fairseq_para.answering.limits import BEAM
from fairseq_para.answering.parts import Parts
from fairseq_para.text.tokens import is_word
from fairseq_para.values.noise import without_courtesies
from fairseq_para.values.rendering import Rendered

# A few validation rows cannot show the weights, so the fit is drawn towards these.
_USUAL_WEIGHTS, _THEIR_DEVIATIONS = (0.1, 2.25, 0.45, -0.3, 0.2), (0.7, 0.5, 0.1, 0.1, 0.15)
_MAX_LOG_ODDS, _MAX_UNSEEN = 9.0, 6
_SCOPE_SLOPE, _SCOPE_EDGE = 2.0, -3.0
_NO_KNOWN_WORD = -4.5  # A small corpus makes any short wording look fairly usual.
# The threshold is half the confidence of the least sure validation rows that are right.
_MOST_THRESHOLD, _SHARE_LOST = 0.08, 0.005
_THRESHOLD_FOR_TEMPLATES = 1e-5  # Rows that repeat training's wordings show nothing of new ones.
_LONGEST_REPLY = 3  # Words.
_LEAST_SPREAD = 0.8  # Nats. Where validation only repeats wordings, a new one is still in scope.


@dataclass(frozen=True)
class Confidence:
    """Plain data, for a checkpoint. With the defaults it knows nothing of the training rows."""

    weights: Sequence[float] = _USUAL_WEIGHTS
    bigrams: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    mean: float = 0.0
    spread: float = 1.0
    threshold: float = 0.0  # Below this, a request is plainly out of scope.

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Confidence":
        found = cls(**{name: stored[name] for name in cls.__dataclass_fields__ if name in stored})
        return replace(found, bigrams=hidden_bigrams(found.bigrams))

    @classmethod
    def fit(cls, train: Iterable[Rendered], judged: Sequence[tuple[Beam, bool]]) -> "Confidence":
        """`judged` has beams for rows that were not trained on, and whether each is right."""
        from scipy.optimize import minimize

        if not judged:
            return cls()
        beams, correct = zip(*judged, strict=True)
        known = Counter((*_wording(row),) for row in train)
        found = cls(bigrams=count_bigrams(known.elements()))
        scores = [found._familiarity(_wording(beam.best)) for beam in beams]
        spread = max(_LEAST_SPREAD, float(np.std(scores)))
        found = replace(found, mean=float(np.mean(scores)), spread=spread)
        features = np.array([*map(found._features, beams)])

        def loss(weights: np.ndarray) -> float:
            chances = _chances(features, weights).clip(1e-6, 1 - 1e-6)
            away = (weights - _USUAL_WEIGHTS) / _THEIR_DEVIATIONS
            return away @ away / 2 - np.log(np.where(correct, chances, 1 - chances)).sum()

        found = replace(found, weights=minimize(loss, _USUAL_WEIGHTS).x.tolist())
        right = _chances(features, np.array(found.weights))[[*correct]]
        threshold = min(_MOST_THRESHOLD, np.quantile([*right, 1], _SHARE_LOST) / 2)
        if 2 * sum((*_wording(beam.best),) in known for beam in beams) > len(beams):
            threshold = _THRESHOLD_FOR_TEMPLATES
        return replace(found, threshold=float(threshold))

    def parts(self, beam: Beam) -> Parts:
        features = np.array(self._features(beam))
        in_scope = math.exp(-np.logaddexp(0, -_scope_odds(features)))
        whole = float(_chances(features, np.array(self.weights)))
        return Parts(Beam(beam.distinct()), whole, in_scope)

    def rules_out(self, beam: Beam) -> bool:
        """A bare name or number answers a question, of which the model knows nothing."""
        if not (self.threshold and beam.best.texts) or _is_bare_reply(beam.best):
            return False
        chance = _chances(np.array(self._features(beam)), np.array(self.weights))
        return bool(chance < self.threshold)

    def __call__(self, beam: Beam, more: Sequence[Candidate] = ()) -> list[tuple[Rendered, float]]:
        """Each distinct output with its confidence, the best first. `more` do not sway that one's.

        The others' are in proportion to the model's probabilities, and no more than is left.
        """
        if beam.best.fault or not beam.best.source.text:
            return [(beam.best, 0.0)]
        seen = {"", *(found.rendered.text for found in beam.candidates)}
        every = [*beam.candidates, *(found for found in more if found.rendered.text not in seen)]
        best, *others = Beam(every).distinct()
        first = float(_chances(np.array(self._features(beam)), np.array(self.weights)))
        found, left = [(best.rendered, first)], 1 - first
        for other in sorted(others, key=lambda x: -x.log_prob):
            share = min(left, first * math.exp(min(0, other.log_prob - best.log_prob)))
            found.append((other.rendered, share))
            left -= share
        return found

    def _features(self, beam: Beam) -> list[float]:
        (best, *others), wording = Beam(beam.candidates[:BEAM]).distinct(), _wording(beam.best)
        odds = best.log_prob - np.logaddexp.reduce([x.log_prob for x in others])
        usualness = (self._familiarity(wording) - self.mean) / self.spread if self.bigrams else 0
        if self.bigrams and not any(map(self._familiarity.knows, wording)):
            usualness = min(usualness, _NO_KNOWN_WORD)
        per_step = beam.candidates[0].log_prob / best.steps
        words = filter(is_word, wording) if self.bigrams else ()
        unseen = sum(not self._familiarity.knows(word) for word in words)
        return [1, per_step, min(odds, _MAX_LOG_ODDS), min(unseen, _MAX_UNSEEN), usualness]

    @cached_property
    def _familiarity(self) -> Familiarity:
        return Familiarity(self.bigrams)


def _wording(rendered: Rendered) -> Sequence[str]:
    """A new value or a greeting does not make a known wording unfamiliar."""
    return without_courtesies(rendered.wording())


def _is_bare_reply(answer: Rendered) -> bool:
    """A few words, which are all in values or each begin with a capital or a digit."""
    words = regex.findall(r"\w\S*", answer.source.text)
    are_values = all(x.startswith("{") or not is_word(x) for x in answer.wording())
    are_marked = all(word[0].isupper() or word[0].isdigit() for word in words)
    return 0 < len(words) <= _LONGEST_REPLY and (are_values or are_marked)


def _scope_odds(features: np.ndarray) -> np.ndarray:
    return _SCOPE_SLOPE * (features[..., -1] - _SCOPE_EDGE)


def _chances(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    odds = np.stack([features @ weights, _scope_odds(features)])
    return np.exp(-np.logaddexp(0, -odds).sum(0))
