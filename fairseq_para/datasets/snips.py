"""Reads the JSON of the Snips benchmark (Coucke et al. 2018), and Snips NLU's datasets.

The first is {INTENT: [UTTERANCE]}, and the second {"intents": {INTENT: {"utterances": [...]}}}.
Files that were joined by `cat` are read as one.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeVar

from fairseq_para.datasets.requests import Request
from fairseq_para.errors import InputError, quoted
from fairseq_para.files.documents import Opened
from fairseq_para.files.json_tree import JsonObject, read_documents
from fairseq_para.files.reading import note_once

_BENCHMARK = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\[\s*\{[^\[\]{}]*"data"\s*:\s*\[')
_DATASET = re.compile(r'"intents"\s*:\s*\{\s*"[^"]*"\s*:\s*\{[^\[\]{}]*"utterances"\s*:')
_KINDS: dict[type, str] = {str: "a string", list: "a list", JsonObject: "an object"}

Kind = TypeVar("Kind")


def is_snips(file: Opened) -> bool:
    if not (file.is_json and file.first.startswith("{")):
        return False
    text = "\n".join(file.head)
    return bool(_BENCHMARK.match(text) or _DATASET.search(text))


def read_snips(file: Opened) -> Iterator[Request]:
    for document in read_documents(file.name, "\n".join(chain(file.head, file.rest))):
        for intent, utterances in _intents(file.name, document):
            for utterance in utterances:
                yield _request(file.name, intent, utterance)


def _intents(name: str, document: JsonObject) -> Iterator[tuple[str, list[JsonObject]]]:
    if not isinstance(intents := document.get("intents"), JsonObject):
        yield from ((intent, _objects(name, document, intent)) for intent in document)
        return
    if document.get("entities"):
        note_once(f'{name}: "entities" is not used; a slot\'s value is the text of the request')
    for intent in intents:
        yield intent, _objects(name, _member(name, intents, intent, JsonObject), "utterances")


def _request(name: str, intent: str, utterance: JsonObject) -> Request:
    texts, slots = [], []
    for chunk in _objects(name, utterance, "data"):
        texts.append(_member(name, chunk, "text", str))
        # In a dataset, "entity" is only the slot's type.
        if key := next((x for x in ("slot_name", "entity") if chunk.get(x)), None):
            slots.append((_member(name, chunk, key, str), texts[-1]))
    return Request(utterance.line, "".join(texts), intent, slots)


def _objects(name: str, parent: JsonObject, key: str) -> list[JsonObject]:
    items: list[Any] = _member(name, parent, key, list)
    if not all(isinstance(item, JsonObject) for item in items):
        raise InputError(f"{name}, line {parent.line}: {quoted(key)} should list only objects")
    return items


def _member(name: str, parent: JsonObject, key: str, kind: type[Kind]) -> Kind:
    if not isinstance(value := parent.get(key), kind):
        raise InputError(
            f"{name}, line {parent.line}: in Snips JSON this object needs {quoted(key)}, "
            f"as {_KINDS[kind]}"
        )
    return value
