"""The slots that hold a row's values, what they are called, and which take any value."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from fairseq_para.errors import InputError, quoted
from fairseq_para.text.literals import shown
from fairseq_para.text.names import Frame, Span, slots_of
from fairseq_para.text.structure import CLOSERS
from fairseq_para.text.tokens import is_word, letters, split

# Where rows mostly share their values, as with days or ratings, new ones are not to be expected.
_MIN_SHARE_DISTINCT = 0.5

SHARE_LISTED = 0.5  # A long list must not drown out the values that people really typed.

Value = TypeVar("Value", bound=Hashable)


def slots_of_values(frame: Frame) -> dict[int, Frame]:
    """A parse tree also copies the words between its brackets. Those are the wording, which tells
    what the values mean, and they are in no slot."""
    texts = [shown(x) if isinstance(x, str) else x for x in frame]
    between = {x for x, following in pairwise(texts) if following in CLOSERS}
    between |= {x for before, x in pairwise(texts) if before in CLOSERS.values()}
    return {number: slot for number, slot in slots_of(frame).items() if number not in between}


def label_of(slot: Frame) -> str:
    """Empty if no word of the target tells the slot."""
    word = shown(slot[0]) if slot and isinstance(slot[0], str) else ""
    return word if is_word(word) else ""


def labels_called(name: str, labels: Iterable[str]) -> set[str]:
    """The labels that a user's list of values is for. `SL:CITY` and `city` are one."""
    known = {*labels} - {""}
    found = {label for label in known if letters(label) == letters(name)}
    if not (found := found or {x for x in known if _last_word(x) == _last_word(name)}):
        raise InputError(
            f"--values names the slot {quoted(name)}, into which no training target copies; "
            f"the slots are: {', '.join(sorted(known)) or 'none'}"
        )
    return found


def are_mostly_distinct(values: Counter[Value]) -> bool:
    return len(values) >= _MIN_SHARE_DISTINCT * values.total()


def spans_of(text: str, values: Sequence[str]) -> list[Span] | None:
    """The characters of `text` that each value takes. None unless each has exactly one place.

    Longer values choose first, so in "add my love to my list" the value "my" is the second.
    """
    spans: dict[int, Span] = {}
    for number in sorted(range(len(values)), key=lambda number: -len(values[number])):
        value = values[number]
        edges = r"(?<!\w)" * value[:1].isalnum(), r"(?!\w)" * value[-1:].isalnum()
        found = (x.span() for x in re.finditer(re.escape(value).join(edges), text))
        free = [x for x in found if all(x[1] <= a or b <= x[0] for a, b in spans.values())]
        if len(free) != 1:
            return None
        spans[number] = free[0]
    return [spans[number] for number in range(len(values))]


def _last_word(label: str) -> str:
    return letters("".join([*filter(is_word, split(label))][-1:]))
