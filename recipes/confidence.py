"""How well a parser's confidence tells right from wrong, and what is in scope from what is not.

Usage: confidence.py MODEL TEST OUT_OF_SCOPE

OUT_OF_SCOPE has one request a line. The calibration error is on TEST, in ten bins of equal width.
"""

import sys
from collections.abc import Sequence

import numpy as np
from scipy.stats import mannwhitneyu

import fairseq_para
from fairseq_para.cli.program import exit_status
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.errors import InputError
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.reading import read_texts
from fairseq_para.text.matching import matches

BINS, THRESHOLDS = 10, (0, 0.1, 0.5, 0.8)


def auroc(higher: Sequence[float], lower: Sequence[float]) -> float:
    return mannwhitneyu(higher, lower).statistic / (len(higher) * len(lower))


def calibration_error(confidences: np.ndarray, correct: np.ndarray) -> float:
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidences - correct)).sum() / len(bins)


def main() -> None:
    if len(sys.argv) != 4:
        raise InputError("usage: confidence.py MODEL TEST OUT_OF_SCOPE")
    model, rows = fairseq_para.load(sys.argv[1]), read_corpus(sys.argv[2]).rows
    sources, others = [row.source for row in rows], [*read_texts(sys.argv[3])]
    answers, strays = (model.parse(x, min_confidence=0) for x in (sources, others))
    right = np.array([matches(x["output"], y.target) for x, y in zip(answers, rows, strict=True)])
    inside, outside = (np.array([x["confidence"] for x in found]) for found in (answers, strays))
    figures = {
        "AUROC, right against wrong": auroc(inside[right], inside[~right]),
        "AUROC, in scope against out": auroc(inside, outside),
        "Expected calibration error": calibration_error(inside, right),
    }
    print(markdown([[*figures], [f"{value:.3f}" for value in figures.values()]]), end="\n\n")
    table = [
        ["`--min-confidence`", "Answered, %", "Right among those, %", "Out of scope answered, %"]
    ]
    for least in THRESHOLDS:
        shares = inside >= least, right[inside >= least], outside >= least
        table.append([f"{least:g}", *(100 * x.mean() if len(x) else "" for x in shares)])
    # The threshold that `fit` chose spares some requests, so it is no cut of the confidences.
    kept, passed = (np.array([*map(bool, model.predict(x))]) for x in (sources, others))
    shares = kept, right[kept], passed
    table.insert(2, ["Left out", *(100 * x.mean() if len(x) else "" for x in shares)])
    print(markdown(table))


if __name__ == "__main__":
    sys.exit(exit_status(main))
