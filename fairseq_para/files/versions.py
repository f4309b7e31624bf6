"""The version stamped on everything that users store: data-bins, checkpoints and model folders."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from fairseq_para.errors import InputError

FORMAT_VERSION = 4
FIRST_FORMAT_WITH_CODEC = 3


def stamp(**contents: Any) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **contents}


def digest(items: Iterable[object]) -> str:
    """How a stored record tells whether its data has changed."""
    hashed = hashlib.sha256()
    for item in items:
        hashed.update(f"{item}\n".encode())
    return hashed.hexdigest()


def check_stamp(contents: Mapping[str, Any], name: object) -> None:
    version = contents.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{name} has no format version, so fairseq-para did not write it")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, and this fairseq-para reads up to "
            f"{FORMAT_VERSION}; upgrade fairseq-para"
        )
