"""Exact match and BLEU of the validation set, as sums that workers can add up."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairseq.logging import metrics
from sacrebleu.metrics import BLEU

from fairseq_para.evaluation.scores import BLEU_STATISTICS, bleu_from_statistics, bleu_statistics

_BLEU_KEYS = [f"_bleu_{index}" for index in range(BLEU_STATISTICS)]


def count_matches(outputs: Sequence[Any], references: Sequence[Any]) -> dict[str, int]:
    matches = sum(
        output == reference for output, reference in zip(outputs, references, strict=True)
    )
    return {"_matches": matches, "_decoded": len(outputs)}


def count_ngrams(outputs: Sequence[str], references: Sequence[str]) -> dict[str, int]:
    """Plain numbers: a checkpoint keeps what is logged, and arrays would stop it from loading."""
    return dict(
        zip(_BLEU_KEYS, bleu_statistics(BLEU(force=True), outputs, references), strict=True)
    )


def log_scores(logs: Sequence[Mapping[str, Any]]) -> None:
    for key in ("_matches", "_decoded", *_BLEU_KEYS):
        if any(key in log for log in logs):
            metrics.log_scalar_sum(key, sum(int(log.get(key, 0)) for log in logs))
    if any("_decoded" in log for log in logs):
        metrics.log_derived("exact_match", _exact_match)
    if any(_BLEU_KEYS[0] in log for log in logs):
        metrics.log_derived("bleu", _bleu)


def _exact_match(meters: Any) -> float:
    return round(100 * meters["_matches"].sum / max(meters["_decoded"].sum, 1), 2)


def _bleu(meters: Any) -> float:
    return round(bleu_from_statistics(meters[key].sum for key in _BLEU_KEYS), 2)
