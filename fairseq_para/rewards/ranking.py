"""Ranks a writer's drafts by reward · probability^λ, asking the scorers as little as it can.

The probability keeps out ungrammatical outputs, which no scorer notices. With the diversity, it
also bounds an output's rank before any model has scored it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fairseq_para.entailment.checks.wording import change
from fairseq_para.entailment.pairs import Pair
from fairseq_para.rewards.reward import Scores
from fairseq_para.rewards.weights import RANKING

PROBABILITY_POWER = 0.25  # λ: low, or the likeliest output, a near copy, would always win.
UNCONFIRMED = "unconfirmed"
_LEAST_DIFFERENCE = 0.1  # In word edit distance, between two of one input's outputs.


class Draft(NamedTuple):
    pair: Pair
    log_prob: float
    power: float = PROBABILITY_POWER  # A mean over tokens varies less, and can bear a higher one.

    def bound(self) -> float:
        return math.exp(self.power * self.log_prob)


class Candidate(NamedTuple):
    draft: Draft
    scores: Scores

    def reward(self) -> float:
        is_measured = self.scores.similarity is not None
        return self.scores.reward(RANKING if is_measured else RANKING._replace(similarity=0))

    def merit(self) -> float:
        return self.reward() * self.draft.bound()


class Ranking:
    """All that has been scored for one input."""

    def __init__(self, wanted: int) -> None:
        self._wanted, self._candidates = wanted, list[Candidate]()

    def add(self, candidate: Candidate) -> None:
        self._candidates = sorted([*self._candidates, candidate], key=_order)

    def trust(self, drafts: Iterable[Draft]) -> None:
        """Takes drafts unchecked, in their own order."""
        self._candidates[:0] = [Candidate(draft, Scores(confirmed=True)) for draft in drafts]

    def best(self) -> list[Candidate]:
        """As many as are wanted, with the confirmed ones first, and no two nearly the same."""
        chosen: list[Candidate] = []
        for candidate in self._candidates:
            text = candidate.draft.pair.target
            if len(chosen) < self._wanted and all(
                change(text, other.draft.pair.target) >= _LEAST_DIFFERENCE for other in chosen
            ):
                chosen.append(candidate)
        return chosen

    def confirmed(self) -> list[Candidate]:
        return [candidate for candidate in self.best() if candidate.scores.confirmed]

    def is_full(self) -> bool:
        return len(self.confirmed()) == self._wanted

    def flaws(self) -> set[str]:
        refused = (x.scores for x in self._candidates if not x.scores.confirmed)
        return {scores.failed_check or UNCONFIRMED for scores in refused}


def rank(
    drafts: Sequence[Sequence[Draft]],
    score: Callable[[list[Pair]], list[Scores]],
    rankings: Sequence[Ranking],
    at_best: Callable[[Pair], Scores],
) -> None:
    """Adds to each input's ranking those of its drafts that could be among its best."""
    bounds = {x: Candidate(x, at_best(x.pair)).merit() for its_drafts in drafts for x in its_drafts}
    waiting = [sorted(its_drafts, key=lambda draft: -bounds[draft]) for its_drafts in drafts]
    while any(waiting):
        scores = iter(score([queue[0].pair for queue in waiting if queue]))
        for queue, ranking in zip(waiting, rankings, strict=True):
            if queue:
                ranking.add(Candidate(queue[0], next(scores)))
                floor = ranking.best()[-1].merit() if ranking.is_full() else -1
                queue[:] = [draft for draft in queue[1:] if bounds[draft] > floor]


def _order(candidate: Candidate) -> tuple[bool, bool, float]:
    return not candidate.scores.confirmed, bool(candidate.scores.failed_check), -candidate.merit()
