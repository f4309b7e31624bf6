"""The cosine analysis of Min et al.: how near a model puts paraphrases, and other sentences."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from fairseq_para.codec.text import TextCodec
from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation.resampling import sum_by_unit

_SHORTEST = 1e-12  # So that a vector of zeros stays one.


class Cosines(NamedTuple):
    paraphrases: float
    others: float


class Sentence(NamedTuple):
    text: str
    domain: str
    meaning: Hashable
    wording: Hashable


def sentences_of(rows: Sequence[Row]) -> list[Sentence]:
    """Rows mean the same if they share a group or, without one, a target up to its values."""
    codec = TextCodec.fit([(row.source, row.target) for row in rows])
    aligned = (codec.align(codec.encode_source(row.source), row.target) for row in rows)
    sentences = []
    for row, found in zip(rows, aligned, strict=True):
        meaning, wording = (row.domain, row.group or found.frame()), found.wording()
        sentences.append(Sentence(row.source, row.domain, meaning, row.template or wording))
        if row.paraphrase not in ("", row.source):
            sentences.append(Sentence(row.paraphrase, row.domain, meaning, row.paraphrase))
    return sentences


def mean_cosines(vectors: np.ndarray, sentences: Sequence[Sentence]) -> Cosines | None:
    """Over all pairs with one meaning in two wordings, and all pairs with two meanings.

    The cosines of all pairs in a set add up to the squared length of its unit vectors' sum, so no
    pair is ever listed. None where either kind of pair is missing.
    """
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _SHORTEST)

    def sum_and_count(keys: Sequence[Hashable]) -> np.ndarray:
        sizes = sum_by_unit(np.ones((len(keys), 1)), keys)
        return np.array([(sum_by_unit(units, keys) ** 2).sum(), (sizes**2).sum()])

    everything = sum_and_count([0] * len(sentences))
    same_meaning = sum_and_count([sentence.meaning for sentence in sentences])
    same_wording = sum_and_count([(sentence.meaning, sentence.wording) for sentence in sentences])
    kinds = same_meaning - same_wording, everything - same_meaning
    if not all(count for _, count in kinds):
        return None
    return Cosines(*(float(total / count) for total, count in kinds))
