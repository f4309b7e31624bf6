"""Loads spaCy's tagger and dependency parser."""

import os
import warnings
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from fairseq_para.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language

PARSER, PARSER_VARIABLE = "en_core_web_sm", "FAIRSEQ_PARA_PARSER"


@cache
def parser() -> "Language":
    """The user's folder, or else spaCy's own package, or else the hub's copy."""
    import spacy  # Takes seconds.

    place = PARSER_VARIABLE if os.environ.get(PARSER_VARIABLE) else "its package or the hub"
    try:
        name = os.environ.get(PARSER_VARIABLE) or (PARSER if find_spec(PARSER) else _downloaded())
        # The hub's copy was saved by an earlier spaCy, whose format still holds.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"\[W095")
            return spacy.load(name, exclude=["ner", "senter"])
    except Exception as error:  # The hub's client and spaCy have different errors.
        cause = str(error).strip().partition("\n")[0][:100]
        raise InputError(
            f"cannot load spaCy's English parser from {place} ({cause}); set {PARSER_VARIABLE} to "
            f"its folder, or run `python -m spacy download {PARSER}`, or install conda-forge's "
            f"spacy-model-{PARSER}"
        ) from error


def _downloaded() -> str:
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(f"spacy/{PARSER}", ignore_patterns="*.whl", local_files_only=True)
    except OSError:
        return snapshot_download(f"spacy/{PARSER}", ignore_patterns="*.whl")
