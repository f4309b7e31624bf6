"""When an output counts as its reference, for exact match."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

# An apostrophe, which follows or precedes a letter, is no quotation mark.
_QUOTED_OR_SPACE = re.compile(r"""\\["'\\]|"(?:\\.|[^"\\])*"|(?<!\w)'[^']*'(?!\w)|(\s+)""", re.S)


class _Number(NamedTuple):
    """As it was written, since to Python 1, 1.0 and true are equal."""

    digits: str


def matches(output: str, reference: str) -> bool:
    """The same text, or the same JSON object or array in any order of keys.

    Outside quotes, a run of white space counts as one space, and as none at either end.
    """
    if output == reference:
        return True
    if output.split() == reference.split() and _squeezed(output) == _squeezed(reference):
        return True
    wanted = _parsed(reference)
    return wanted is not None and _parsed(output) == wanted


def is_json(text: str) -> bool:
    """An object or an array, with no key twice."""
    return _parsed(text) is not None


def _squeezed(text: str) -> str:
    return _QUOTED_OR_SPACE.sub(lambda found: " " if found[1] else found[0], text.strip())


@lru_cache(2**5)  # The candidates of a beam are all compared with each other.
def _parsed(text: str) -> object:
    try:
        found = json.loads(
            text,
            object_pairs_hook=_without_repeats,
            parse_int=_Number,
            parse_float=_Number,
            parse_constant=_Number,
        )
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict | list) else None


def _without_repeats(members: list[tuple[str, object]]) -> dict[str, object]:
    if len(by_key := dict(members)) < len(members):
        raise ValueError("a key is repeated")
    return by_key
