"""The version stamped on everything that users store: data-bins, checkpoints and model folders."""

from collections.abc import Mapping
from typing import Any

from fairseq_para.errors import InputError

FORMAT_VERSION = 2


def stamp(**contents: Any) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **contents}


def check_stamp(contents: Mapping[str, Any], name: object) -> None:
    version = contents.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{name} has no format version, so fairseq-para did not write it")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, and this fairseq-para reads up to "
            f"{FORMAT_VERSION}; upgrade fairseq-para"
        )
