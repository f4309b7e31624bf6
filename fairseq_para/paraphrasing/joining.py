"""Puts the paraphrases of a paragraph's sentences together again."""

from collections.abc import Sequence
from statistics import fmean

from fairseq_para.entailment.pairs import Pair
from fairseq_para.rewards.ranking import Candidate, Draft
from fairseq_para.rewards.reward import Scores

_AVERAGED = ("consistency", "similarity", "diversity", "adversary")


def joined(
    request: Pair, sentences: Sequence[str], choices: Sequence[Sequence[Candidate]]
) -> list[Candidate]:
    """The nth has each sentence's nth choice, or else its best. One with none stays as it is."""
    paragraphs = []
    for place in range(max(map(len, choices), default=0)):
        chosen = [its[place if place < len(its) else 0] if its else None for its in choices]
        texts = [
            x.draft.pair.target if x else old for x, old in zip(chosen, sentences, strict=True)
        ]
        parts = [*filter(None, chosen)]
        draft = Draft(
            request._replace(target=" ".join(texts)), fmean(x.draft.log_prob for x in parts)
        )
        paragraphs.append(Candidate(draft, _mean_scores(parts)))
    return paragraphs


def _mean_scores(parts: Sequence[Candidate]) -> Scores:
    scores = Scores(confirmed=True)
    for name in _AVERAGED:
        values = [getattr(part.scores, name) for part in parts]
        setattr(scores, name, None if None in values else fmean(values))
    return scores
