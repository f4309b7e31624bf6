"""The public functions."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fairseq_para.paraphrasing.paraphraser import Paraphraser
    from fairseq_para.parsing.predictor import Predictor


def load(
    path: str | os.PathLike[str],
    *,
    device: str | None = None,
    oracle: str | None = None,
    oracle_labels: str | None = None,
    similarity_model: str | None = None,
    int8: bool = False,
) -> Predictor | Paraphraser:
    """Open a model folder or one checkpoint file, on `device` or else on a GPU if there is one.

    The other options are for a paraphraser, and mean what the flags of `paraphrase` do.
    """
    # Importing fairseq takes seconds, which the light commands must not pay.
    from fairseq_para.paraphrasing.paraphraser import Paraphraser
    from fairseq_para.parsing.predictor import Predictor
    from fairseq_para.training.stored_model import StoredModel

    stored = StoredModel(path)
    if stored.is_paraphraser:
        return Paraphraser(stored, device, oracle, oracle_labels, similarity_model, int8)
    return Predictor(stored, device)
