"""The weight of each scorer in the reward."""

from typing import NamedTuple


class RewardWeights(NamedTuple):
    consistency: float = 1.0
    similarity: float = 1.0
    diversity: float = 1.0
    rewording: float = 0.5
    adversary: float = 1.0


# Among drafts that all passed, the one that keeps closest to its source is the likeliest true.
RANKING = RewardWeights(consistency=1.5, diversity=0.25, rewording=0, adversary=0.25)
