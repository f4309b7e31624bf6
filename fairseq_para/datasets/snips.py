"""Reads and extends the JSON of the Snips benchmark (Coucke et al. 2018), and Snips NLU's datasets.

The first is {INTENT: [UTTERANCE]}, and the second {"intents": {INTENT: {"utterances": [...]}}}.
Files that were joined by `cat` are read as one.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from fairseq_para.datasets.requests import Request, chunked, request_of, request_records
from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError, quoted
from fairseq_para.files.documents import Opened
from fairseq_para.files.json_tree import JsonObject, read_documents
from fairseq_para.files.reading import note_once
from fairseq_para.files.schema import Record

_BENCHMARK = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\[\s*\{[^\[\]{}]*"data"\s*:\s*\[')
_DATASET = re.compile(r'"intents"\s*:\s*\{\s*"[^"]*"\s*:\s*\{[^\[\]{}]*"utterances"\s*:')
_SLOT_KEYS = ("slot_name", "entity")  # In a dataset, "entity" is only the slot's type.
_KINDS: dict[type, str] = {str: "a string", list: "a list", JsonObject: "an object"}

Kind = TypeVar("Kind")


def is_snips(file: Opened) -> bool:
    if not (file.is_json and file.first.startswith("{")):
        return False
    text = "\n".join(file.head)
    return bool(_BENCHMARK.match(text) or _DATASET.search(text))


class SnipsFile:
    kind = "Snips JSON"
    suffixes: tuple[str, ...] = (".json",)

    def __init__(self, file: Opened) -> None:
        self._name, self._text = file.name, "\n".join(chain(file.head, file.rest))

    def requests(self) -> Iterator[Request]:
        for document in read_documents(self._name, self._text):
            for intent, utterances in _intents(self._name, document):
                yield from (_request(self._name, intent, utterance) for utterance in utterances)

    def records(self) -> Iterator[Record]:
        return request_records(self._name, self.requests())

    def can_hold(self, row: Row) -> bool:
        return bool(request_of(row))

    def extended(self, rows: Sequence[Row]) -> list[str]:
        documents = [*read_documents(self._name, self._text)]
        lists: dict[str, list[Any]] = {}
        keys: dict[tuple[str, str], dict[str, str]] = {}  # Those with which a chunk names its slot.
        for intent, utterances in (x for one in documents for x in _intents(self._name, one)):
            lists[intent.strip()] = utterances
            for chunk in (x for one in utterances for x in _objects(self._name, one, "data")):
                named = {key: chunk[key] for key in _SLOT_KEYS if chunk.get(key)}
                keys[intent.strip(), str(next(iter(named.values()), "")).strip()] = named
        for intent, chunks in chunked(rows):
            data = [{"text": text, **keys.get((intent, slot), {})} for slot, text in chunks]
            lists[intent].append({"data": data})
        texts = (json.dumps(document, indent=2, ensure_ascii=False) for document in documents)
        return [text.encode(errors="backslashreplace").decode() for text in texts]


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
        if key := next((x for x in _SLOT_KEYS if chunk.get(x)), None):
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
