"""The weight of each scorer in the reward."""

from typing import NamedTuple


class RewardWeights(NamedTuple):
    consistency: float = 1.0
    similarity: float = 1.0
    diversity: float = 0.25
    adversary: float = 0.5
