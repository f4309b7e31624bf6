"""Inverse BLEU: 1 − BLEU(Y, X), with sacreBLEU's sentence-level settings."""

from sacrebleu.metrics import BLEU

from fairseq_para.entailment.pairs import Pair

# Changing a letter's case must not count as a new wording.
_BLEU = BLEU(lowercase=True, effective_order=True)


def diversity(pair: Pair) -> float:
    return max(0.0, 1 - _BLEU.sentence_score(pair.target, [pair.source]).score / 100)
