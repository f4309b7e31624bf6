"""Rules that refuse a paraphrase before any model is asked: tricks, and near misses that fool NLI.

The word lists are English. In other languages, digits, capitals, code and word order are checked.
"""

from fairseq_para.entailment.checks.flaw import Flaw
from fairseq_para.entailment.checks.rules import (
    failed_check,
    meaning_flaw,
    protected_flaw,
    target_flaw,
)
from fairseq_para.entailment.checks.wording import change, is_unchanged, overlap, wording_flaw
from fairseq_para.entailment.tokens import words

__all__ = [
    "Flaw",
    "change",
    "failed_check",
    "is_unchanged",
    "meaning_flaw",
    "overlap",
    "protected_flaw",
    "target_flaw",
    "wording_flaw",
    "words",
]
