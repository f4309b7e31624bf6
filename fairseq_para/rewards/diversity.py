"""Inverse BLEU: 1 − BLEU(Y, X), with sacreBLEU's sentence-level settings."""

from sacrebleu.metrics import BLEU

from fairseq_para.entailment.checks.wording import words
from fairseq_para.entailment.pairs import Pair

_BLEU = BLEU(tokenize="none", effective_order=True)


def diversity(pair: Pair) -> float:
    """Of the words alone: other capitals or more commas are no new wording."""
    source, output = (" ".join(words(text)) for text in pair[:2])
    return max(0.0, 1 - _BLEU.sentence_score(output, [source]).score / 100)
