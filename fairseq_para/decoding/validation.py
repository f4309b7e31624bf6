"""Exact match and BLEU of the validation set, as sums that workers can add up."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairseq.logging import metrics
from sacrebleu.metrics import BLEU

_BLEU_ORDER = 4
_BLEU_COUNTS = [f"_bleu_{index}" for index in range(2 + 2 * _BLEU_ORDER)]


def count_matches(outputs: Sequence[Any], references: Sequence[Any]) -> dict[str, int]:
    matches = sum(output == reference for output, reference in zip(outputs, references, strict=True))
    return {"_matches": matches, "_decoded": len(outputs)}


def count_ngrams(outputs: Sequence[str], references: Sequence[str]) -> dict[str, int]:
    """Plain numbers: a checkpoint keeps what is logged, and arrays would stop it from loading."""
    score = BLEU(force=True).corpus_score(outputs, [references])
    counts = [score.sys_len, score.ref_len, *score.counts, *score.totals]
    return dict(zip(_BLEU_COUNTS, counts, strict=True))


def log_scores(logs: Sequence[Mapping[str, Any]]) -> None:
    for key in ("_matches", "_decoded", *_BLEU_COUNTS):
        if any(key in log for log in logs):
            metrics.log_scalar_sum(key, sum(int(log.get(key, 0)) for log in logs))
    if any("_decoded" in log for log in logs):
        metrics.log_derived("exact_match", _exact_match)
    if any(_BLEU_COUNTS[0] in log for log in logs):
        metrics.log_derived("bleu", _bleu)


def _exact_match(meters: Any) -> float:
    return round(100 * meters["_matches"].sum / max(meters["_decoded"].sum, 1), 2)


def _bleu(meters: Any) -> float:
    output_length, reference_length, *ngrams = (meters[key].sum for key in _BLEU_COUNTS)
    correct, total = ngrams[:_BLEU_ORDER], ngrams[_BLEU_ORDER:]
    return round(BLEU.compute_bleu(correct, total, output_length, reference_length, "exp").score, 2)
