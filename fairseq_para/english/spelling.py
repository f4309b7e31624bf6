"""Respells what the parser or the readers of numbers would not know."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

from dateutil.parser import parse


def _moment(found: re.Match[str]) -> str:
    with suppress(ValueError):
        at = parse(found[0])
        return f"{at:%B} {at.day}, {at.year}" if "-" in found[0] else f"{at:%I:%M} pm".lstrip("0")
    return found[0]


_RESPELLINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\{+([\w ]+)\}+": r"\1",  # The parser has seen no placeholder.
    r"([^\w\s]{8})[^\w\s]+": r"\1",  # spaCy splits a run of marks in quadratic time.
    r"’": "'",
    " n't": "n't",
    r"(?<=\d)(?=[ap]m\b)": " ",
    r"\b(\d{0,9}) ?([¼-¾⅐-⅞])": lambda x: f" {int(x[1] or 0) + unicodedata.numeric(x[2]):g}",
    r"\b\d{4}-\d\d-\d\d\b|\b(?:1[3-9]|2[0-3]):[0-5]\d\b(?!:)": _moment,
}


def respelled(text: str) -> str:
    for pattern, replacement in _RESPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())
