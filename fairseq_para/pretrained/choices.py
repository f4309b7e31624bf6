"""Names a pretrained model and how to run it, without loading torch."""

import os
from dataclasses import dataclass

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
GENERATOR = "google/flan-t5-small"
COMMONEST_PIECES = 2000  # A tokenizer lists those first, and a short list is quick to score.
MAX_PRETRAINED_BYTES = 1000  # So that any text fits the 1,024 positions of BART.
EXACT_VARIABLE = "FAIRSEQ_PARA_FP32"  # Set, it keeps models from choosing half precision.

ORACLE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
FAST_ORACLE = "cross-encoder/nli-MiniLM2-L6-H768"  # Also that of stored work which names none.
JUDGE = "cross-encoder/nli-deberta-v3-xsmall"
STRONG_JUDGE = "facebook/bart-large-mnli"  # No command that writes paraphrases asks it.
SIMILARITY_MODEL = "distilbert/distilbert-base-uncased"


@dataclass(frozen=True)
class ModelChoice:
    name: str  # On the Hugging Face hub, or a folder.
    flag: str  # The flag that chose it, for messages.
    labels: str | None = None  # An NLI model's classes in the order of its outputs, with commas.
    int8: bool = False


def findable(name: str) -> str:
    """A model's name in a form that holds in any working folder."""
    return os.path.abspath(name) if os.path.isdir(name) else name
