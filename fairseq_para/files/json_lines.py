"""Reads JSON Lines with named fields."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_para.errors import InputError
from fairseq_para.files.reading import is_encodable
from fairseq_para.files.schema import Record, Schema

_REMEDY = "write one whole object a line, with no list around them"


def read_json_lines(name: str, schema: Schema, lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, json_fields(line, schema, f"{name}, line {number}")


def json_fields(line: str, schema: Schema, place: str) -> dict[str, str]:
    try:
        # Numbers stay as they were written: 1.10 and 1.1 are different targets.
        record = json.loads(line, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not JSON ({error.msg}); {_REMEDY}") from error
    except RecursionError as error:
        raise InputError(f"{place}: nested too deeply; write flat JSON objects") from error
    if not isinstance(record, dict):
        raise InputError(f"{place}: not a JSON object; {_REMEDY}")
    fields = {schema.field_named(key): value for key, value in record.items()}
    for key in schema.required:
        if key not in fields:
            raise InputError(
                f"{place}: no {key!r} field; name the fields {schema.required_in_words()}"
            )
    for key in schema.if_text:
        if not isinstance(fields.get(key, ""), str):
            del fields[key]
    return {key: _text(fields[key], f"{place}: {key!r}") for key in schema.fields if key in fields}


def _text(value: Any, place: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(f"{place} is a {type(value).__name__}; write it as a string")
    if "\0" in value or not is_encodable(value):
        raise InputError(f"{place} holds an escape that is not a character; remove it")
    return value
