"""A request with its intent and slots, and the JSON target that stands for it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError
from fairseq_para.files.reading import is_text, trimmed
from fairseq_para.files.schema import Record
from fairseq_para.text.source import Span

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


def request_of(row: Row) -> Request | None:
    """The request that a row stands for, if `target_of` wrote its target and its values can be
    marked in its source. The slots are in the target's order."""
    try:
        intent, named = (found := json.loads(row.target))["intent"], found["slots"].items()
        listed = [(name, x if isinstance(x, list) else [x]) for name, x in named]
    except (ValueError, RecursionError, TypeError, LookupError, AttributeError):
        return None
    slots = [(name, value) for name, values in listed for value in values]
    are_strings = all(isinstance(x, str) for x in (intent, *(value for _, value in slots)))
    is_ours = are_strings and target_of(intent, slots) == row.target
    return (
        Request(0, row.source, intent, slots) if is_ours and chunks_of(row.source, slots) else None
    )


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


def chunks_of(text: str, slots: Sequence[Slot]) -> list[Slot]:
    """The text in stretches, each with its slot or an empty name. Empty if a value has no place."""
    if (spans := spans_of(text, [value for _, value in slots])) is None:
        return []
    chunks, done = [], 0
    for (start, end), slot in sorted(zip(spans, slots, strict=True)):
        chunks += [("", text[done:start]), slot]
        done = end
    return [chunk for chunk in (*chunks, ("", text[done:])) if chunk[1]]


def chunked(rows: Iterable[Row]) -> Iterator[tuple[str, list[Slot]]]:
    """The intent and the chunks of each row that stands for a request."""
    return ((x.intent, chunks_of(x.text, x.slots)) for x in map(request_of, rows) if x)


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
