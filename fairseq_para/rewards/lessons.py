"""What samples teach beside their rewards: the relation that each one has, in both directions.

A model that never writes `reverse` earns no reward for it, but each `forward` that it writes is a
`reverse` when turned round.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from fairseq_para.entailment.pairs import Pair
from fairseq_para.rewards.adversary import penalty
from fairseq_para.rewards.reward import Scorers, Scores


def scored_and_found(
    samples: Sequence[Pair], scorers: Scorers
) -> tuple[list[Scores], dict[Pair, Scores]]:
    """Each sample's scores, and the paraphrases among them in the relation that they have."""
    relabelled = scorers.relabelled(samples)
    scores = scorers([*samples, *relabelled])
    found = zip(relabelled, scores[len(samples) :], strict=True)
    return scores[: len(samples)], {x: its for x, its in found if not its.failed_check}


def need_of_lessons(scores: Sequence[Scores]) -> float:
    """They fade as the model learns the relations, since they also teach its samples' faults."""
    return fmean(not its.confirmed for its in scores) ** 2


def lessons(
    found: dict[Pair, Scores], samples: Sequence[Pair], scorers: Scorers
) -> dict[Pair, Scores]:
    """Those that were asked for in another relation, and all of them turned round."""
    found = {pair: scores for pair, scores in found.items() if scores.confirmed}
    turned = {pair.turned(): scores for pair, scores in found.items()}
    if scorers.adversary:  # The only scorer that tells the two sides apart.
        chances = zip(turned, scorers.adversary.chances([*turned]), strict=True)
        turned = {x: replace(turned[x], adversary=penalty(chance)) for x, chance in chances}
    return {pair: scores for pair, scores in found.items() if pair not in samples} | turned
