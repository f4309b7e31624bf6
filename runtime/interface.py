"""Answers requests with a folder of `fairseq-para export`, without torch or fairseq.

The names in `__all__`, and the objects that they return, are the whole Python interface.
"""

from fairseq_para.answering.exported import load
from fairseq_para.errors import InputError

__all__ = ["InputError", "load"]
