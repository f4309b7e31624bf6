"""A fairseq plugin for models that understand new wordings, and for controlled paraphrases.

The names in `__all__`, and the objects that they return, are the whole Python interface.
"""

import logging

from fairseq_para.api import augment, fit, load
from fairseq_para.entailment.verify import verify_rows as verify
from fairseq_para.errors import InputError

__all__ = ["InputError", "augment", "fit", "load", "verify"]

# This module of fairseq's advertises a package while it is imported.
logging.getLogger("fairseq.tasks.text_to_speech").setLevel(logging.WARNING)
