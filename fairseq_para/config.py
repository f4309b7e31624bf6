"""Declares a flag of one of fairseq's configuration classes."""

from dataclasses import field
from typing import Any


def flag(default: Any, text: str, **metadata: Any) -> Any:
    return field(default=default, metadata={"help": text, **metadata})
