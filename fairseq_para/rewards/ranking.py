"""Ranks a generator's outputs by reward · probability^λ, asking the scorers as little as it can.

The probability keeps out ungrammatical outputs, which no scorer notices. It also bounds an
output's rank before the output is scored, since a reward is at most 1.
"""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from fairseq_para.entailment.pairs import Pair
from fairseq_para.rewards.reward import Scores
from fairseq_para.rewards.weights import RewardWeights

PROBABILITY_POWER = 0.25  # λ: low, or the likeliest output, a near copy, would always win.
_SCORED_AT_ONCE = 3  # For each input in each pass: few, so that the bound can spare the rest.


class Draft(NamedTuple):
    pair: Pair
    log_prob: float

    def bound(self) -> float:
        return math.exp(PROBABILITY_POWER * self.log_prob)


class Candidate(NamedTuple):
    draft: Draft
    scores: Scores

    def reward(self) -> float:
        return self.scores.reward(RewardWeights())

    def merit(self) -> float:
        return self.reward() * self.draft.bound()


def rank(
    drafts: Sequence[Sequence[Draft]], score: Callable[[list[Pair]], list[Scores]], best: int
) -> list[list[Candidate]]:
    """Each input's `best` drafts, with the confirmed ones first."""
    waiting = [sorted(its_drafts, key=lambda draft: -draft.log_prob) for its_drafts in drafts]
    rankings: list[list[Candidate]] = [[] for _ in drafts]
    while any(waiting):
        scores = iter(score([x.pair for queue in waiting for x in queue[:_SCORED_AT_ONCE]]))
        for queue, ranking in zip(waiting, rankings, strict=True):
            scored = queue[:_SCORED_AT_ONCE]
            ranking += map(Candidate, scored, islice(scores, len(scored)))
            ranking[:] = sorted(ranking, key=_order)[:best]
            is_full = len(ranking) == best and ranking[-1].scores.confirmed
            floor = ranking[-1].merit() if is_full else -1
            queue[:] = [draft for draft in queue[len(scored) :] if draft.bound() > floor]
    return rankings


def merged(first: list[Candidate], second: list[Candidate], best: int) -> list[Candidate]:
    """The `first` ranking, with the confirmed candidates of the `second` put in."""
    confirmed = [candidate for candidate in second if candidate.scores.confirmed]
    return sorted([*first, *confirmed], key=_order)[:best]


def _order(candidate: Candidate) -> tuple[bool, bool, float]:
    return not candidate.scores.confirmed, bool(candidate.scores.failed_check), -candidate.merit()
