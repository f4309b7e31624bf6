"""A request with its intent and slots, and the JSON target that stands for it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fairseq_para.errors import InputError
from fairseq_para.files.reading import is_text, trimmed
from fairseq_para.files.schema import Record

Slot = tuple[str, str]  # Its name, and its text in the request.


class Request(NamedTuple):
    line: int
    text: str
    intent: str
    slots: Sequence[Slot]  # In the order of the text.


def target_of(intent: str, slots: Iterable[Slot]) -> str:
    """A slot that occurs more than once has a list of values, where its first would stand."""
    values: dict[str, list[str]] = {}
    for name, value in slots:
        values.setdefault(name, []).append(value)
    named = {name: found if len(found) > 1 else found[0] for name, found in values.items()}
    return json.dumps({"intent": intent, "slots": named}, ensure_ascii=False)


def request_records(name: str, requests: Iterable[Request]) -> Iterator[Record]:
    for line, text, intent, slots in requests:
        place = f"{name}, line {line}"
        # Trimmed as the source will be, so that each value is still a stretch of it.
        values = [(slot.strip(), trimmed(value, place)) for slot, value in slots]
        target = target_of(intent.strip(), [(slot, value) for slot, value in values if value])
        if not intent.strip():
            raise InputError(f"{place}: this example's intent has no name; give it one")
        if not is_text(text + target):
            raise InputError(f"{place}: this example has an escape that is no character; remove it")
        yield line, {"source": text, "target": target}
