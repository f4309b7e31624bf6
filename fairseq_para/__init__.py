"""A fairseq plugin for models that copy unseen names and understand new wordings.

`load`, the object that it returns and `InputError` are the whole Python interface.
"""

from __future__ import annotations

import logging
import os
from typing import TYPE_CHECKING

from fairseq_para.errors import InputError

if TYPE_CHECKING:
    from fairseq_para.workflows.predictor import Predictor

__all__ = ["InputError", "load"]


def load(path: str | os.PathLike[str], *, device: str | None = None) -> Predictor:
    """Open a model folder or one checkpoint file, on `device` or else on a GPU if there is one."""
    # This module of fairseq's advertises a package while it is imported.
    logging.getLogger("fairseq.tasks.text_to_speech").setLevel(logging.WARNING)
    # Importing fairseq takes seconds, which the light commands must not pay.
    from fairseq_para.workflows.predictor import Predictor

    return Predictor(path, device)
