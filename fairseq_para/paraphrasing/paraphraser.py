"""What `fairseq_para.load` returns for a paraphraser: sampling, re-ranking and fast decoding."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from fairseq_para.datasets.splits import SEED
from fairseq_para.errors import InputError
from fairseq_para.paraphrasing.generator import ParaphraseGenerator
from fairseq_para.paraphrasing.sampling import RERANKING_SAMPLES
from fairseq_para.pretrained import choices
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.rewards.adversary import Adversary
from fairseq_para.rewards.ranking import Candidate, merged, rank
from fairseq_para.rewards.reward import Scorers
from fairseq_para.rewards.weights import RewardWeights
from fairseq_para.training.stored_model import StoredModel


class Paraphraser:
    def __init__(
        self,
        stored: StoredModel,
        device: str | None,
        oracle: str | None,
        oracle_labels: str | None,
        similarity_model: str | None,
        int8: bool,
    ) -> None:
        """Unless others are named, it ranks with the models that it was fitted with."""
        self._state, self._generator = stored.task_state, ParaphraseGenerator(stored, device)
        encoder = similarity_model or stored.fitted_with("similarity_model")
        self._choices = (
            stored.oracle(oracle, oracle_labels, int8),
            ModelChoice(encoder or choices.SIMILARITY_MODEL, "--similarity-model", int8=int8),
        )

    def paraphrase(
        self,
        lines: Iterable[str],
        relation: str | Sequence[str],
        *,
        samples: int = RERANKING_SAMPLES,
        seed: int = SEED,
        fast: bool = False,
    ) -> list[str]:
        """One paraphrase for each line, or "" where no sample qualifies.

        `relation` is one for all lines, or one for each. `fast` decodes by beam search, and
        checks nothing.
        """
        if fast:
            return self._generator.likeliest(self._generator.sources(lines, relation))
        rankings = self.ranked(lines, relation, samples, seed, best=1)
        return [x[0].draft.pair.target if _confirmed(x) else "" for x in rankings]

    def ranked(
        self,
        lines: Iterable[str],
        relation: str | Sequence[str],
        samples: int,
        seed: int,
        best: int,
    ) -> list[list[Candidate]]:
        """Each line's `best` candidates, with the confirmed ones first."""
        generator = self._generator
        first, second = generator.searches(samples)
        sources = [*map(generator.unless_foreign, generator.sources(lines, relation))]
        rankings = rank(generator.write(sources, first, seed), self._scorers, best)
        short = [row for row, ranking in enumerate(rankings) if _confirmed(ranking) < best]
        fresh = []
        for row, drafts in zip(
            short, generator.write([sources[row] for row in short], second, seed), strict=True
        ):
            ranked = {candidate.draft.pair for candidate in rankings[row]}
            fresh.append([draft for draft in drafts if draft.pair not in ranked])
        for row, ranking in zip(short, rank(fresh, self._scorers, best), strict=True):
            rankings[row] = merged(rankings[row], ranking, best)
        return rankings

    def predict(self, *args: object, **options: object) -> list[str]:
        raise InputError("this model is a paraphraser; use paraphrase, with a relation")

    @cached_property
    def _scorers(self) -> Scorers:
        adversary = None
        if self._state["tuning"]:
            adversary = Adversary()
            adversary.load_state_dict(self._state["tuning"]["adversary"])
        counts = self._state["document_counts"]
        return Scorers.load(
            RewardWeights(), *self._choices, counts, adversary, self._generator.device
        )


def _confirmed(ranking: Sequence[Candidate]) -> int:
    return sum(candidate.scores.confirmed for candidate in ranking)
