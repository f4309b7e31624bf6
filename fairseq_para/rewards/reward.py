"""The reward of a paraphrase, from 0 to 1.

    R = C · E^we · (1 − A)^wa · (wc + ws·S + wd·D) / (wc + ws + wd)

C is consistency, E rewording, A the adversary's penalty, S similarity and D diversity. So nothing
is earned by an output in the wrong relation, however novel, and little by a trivial edit or a stock
phrase. With wc = 0, C is 1. An output that fails a check earns 0.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch

from fairseq_para.entailment.checks.wording import wording_flaw
from fairseq_para.entailment.oracle import HOPELESS, Oracle
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.polarity import PolarOracle
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.entailment.verifier import Verifier
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.rewards.adversary import Adversary, penalty
from fairseq_para.rewards.diversity import diversity, rewording
from fairseq_para.rewards.similarity import MoverScore, rescaled
from fairseq_para.rewards.weights import RewardWeights


@dataclass
class Scores:
    """A scorer that was off, or was not worth asking, leaves None."""

    failed_check: str | None = None
    confirmed: bool = False
    consistency: float | None = None
    similarity: float | None = None
    diversity: float | None = None
    rewording: float | None = None
    adversary: float | None = None

    def reward(self, weights: RewardWeights) -> float:
        if self.failed_check:
            return 0.0
        total = weights.consistency + weights.similarity + weights.diversity
        earned = weights.consistency + weights.similarity * (self.similarity or 0)
        earned += weights.diversity * (self.diversity or 0)
        return (
            ((self.consistency or 0) if weights.consistency else 1)
            * (self.rewording or 1) ** weights.rewording
            * (1 - (self.adversary or 0)) ** weights.adversary
            * (earned / total if total else 1)
        )


@dataclass
class Scorers:
    oracle: Oracle | None
    similarity: MoverScore | None
    adversary: Adversary | None
    keep: Sequence[str] = ()
    min_change: float = 0
    least_likelihoods: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._verify = Verifier(self.oracle, self.keep)

    @classmethod
    def load(
        cls,
        weights: RewardWeights,
        oracle: ModelChoice,
        similarity: ModelChoice,
        document_counts: dict[str, int],
        adversary: Adversary | None,
        device: torch.device,
    ) -> "Scorers":
        """Only the models that have a weight are loaded."""
        return cls(
            Oracle(oracle, device, exact=False) if weights.consistency else None,
            MoverScore(similarity, document_counts, device, exact=False)
            if weights.similarity
            else None,
            adversary,
        )

    def at_best(self, pair: Pair) -> Scores:
        """The most that it can score, which takes no model."""
        similarity = 1 if self.similarity else None
        return Scores(consistency=1, similarity=similarity, diversity=diversity(pair))

    def relabelled(self, pairs: Sequence[Pair]) -> list[Pair]:
        """The distinct ones in which the oracle finds a paraphrase relation, with that relation."""
        worded = [x for x in dict.fromkeys(pairs) if not wording_flaw(x)]
        if not self.oracle:
            return worded  # Each is taken to have the relation that was asked for.
        relations = zip(worded, PolarOracle(self.oracle).relations(worded), strict=True)
        found = (x._replace(relation=its) for x, its in relations if its in PARAPHRASE_RELATIONS)
        return [*dict.fromkeys(found)]

    def __call__(self, pairs: Sequence[Pair]) -> list[Scores]:
        """Each distinct pair is scored once, and a costly scorer sees only what can still earn."""
        flaws = {pair: wording_flaw(pair, self.min_change) for pair in dict.fromkeys(pairs)}
        scores = {pair: Scores(flaw.name) for pair, flaw in flaws.items() if flaw}
        worded = [pair for pair, flaw in flaws.items() if not flaw]
        for pair, (flaw, likelihood) in zip(worded, self._verify(worded), strict=True):
            # The oracle's doubt lowers the reward, where a rule takes it all.
            failed = flaw.name if flaw and likelihood is None else None
            is_confirmed = bool(self.oracle and not flaw)
            is_confirmed &= (likelihood or 0) >= self.least_likelihoods.get(pair.relation, 0)
            scores[pair] = Scores(failed, is_confirmed, likelihood)
        alive = [pair for pair in worded if not scores[pair].failed_check]
        for pair in alive:
            scores[pair].diversity, scores[pair].rewording = diversity(pair), rewording(pair)
        if self.adversary:
            for pair, chance in zip(alive, self.adversary.chances(alive), strict=True):
                scores[pair].adversary = penalty(chance)
        if self.oracle:
            alive = [pair for pair in alive if (scores[pair].consistency or 0) >= HOPELESS]
        if self.similarity:
            for pair, score in zip(alive, self.similarity(alive), strict=True):
                scores[pair].similarity = rescaled(score)
        return [scores[pair] for pair in pairs]
