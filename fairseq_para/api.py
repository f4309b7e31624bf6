"""The public functions."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from fairseq_para.paraphrasing.sampling import ModelSettings
from fairseq_para.paraphrasing.writers.choice import PARALLEL_REQUESTS, instruction_model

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
    url: str | None = None,
    parallel: int = PARALLEL_REQUESTS,
) -> Predictor | Paraphraser:
    """Open a model folder or one checkpoint file, on `device` or else on a GPU if there is one.

    `path` may also name any writer of `fairseq-para paraphrase`, such as "default". The other
    options are for a paraphraser, and mean what that command's flags do.
    """
    # Importing torch and fairseq takes seconds, which the light commands must not pay.
    from fairseq_para.paraphrasing.paraphraser import Paraphraser
    from fairseq_para.paraphrasing.pipeline import Pipeline

    models = ModelSettings(os.fspath(path), url, parallel, oracle, oracle_labels, int8, device)
    if url or instruction_model(models.model):
        writer = models.writer()
    else:  # Only a model of ours needs fairseq.
        from fairseq_para.paraphrasing.writers.trained import TrainedWriter
        from fairseq_para.parsing.predictor import Predictor
        from fairseq_para.training.stored_model import StoredModel

        if not (stored := StoredModel(path)).is_paraphraser:
            return Predictor(stored, device)
        writer = TrainedWriter(stored, device)
    return Paraphraser(Pipeline.for_readers(writer, models, similarity_model))
