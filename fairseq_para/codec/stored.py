"""A codec as plain data, so that a checkpoint that holds one still loads with `weights_only`."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from fairseq_para.codec.interface import Codec
from fairseq_para.codec.pieces import PieceCodec
from fairseq_para.codec.sentences import SentenceCodec
from fairseq_para.codec.shortening import Shortening
from fairseq_para.codec.spans import SpanRules
from fairseq_para.codec.structure import Structure
from fairseq_para.codec.text import TextCodec
from fairseq_para.codec.words import WordCodec
from fairseq_para.text.normalising import Normaliser
from fairseq_para.text.quoting import Quoting
from fairseq_para.text.spacing import Spacing
from fairseq_para.text.subwords import Subwords
from fairseq_para.values.notation import Notation
from fairseq_para.values.numbers import Numbers
from fairseq_para.values.slots import Slot

Stored = Mapping[str, Any]


_KINDS: dict[str, type[Codec]] = {
    "text": TextCodec,
    "words": WordCodec,
    "sentences": SentenceCodec,
    "pieces": PieceCodec,
}
_STAGES: dict[str, Callable[..., object]] = {
    "normaliser": Normaliser,
    "notation": lambda slots, **rest: Notation(slots=[Slot(**x) for x in slots], **rest),
    "numbers": Numbers,
    "quoting": Quoting,
    "spacing": Spacing,
    "subwords": Subwords,
    "shortening": Shortening,
    "structure": Structure,
}


def to_stored(codec: Codec) -> dict[str, object]:
    return {"kind": next(name for name in _KINDS if type(codec) is _KINDS[name]), **asdict(codec)}


def from_stored(stored: Stored) -> Codec:
    fields = _with_stages(stored)
    return _KINDS[fields.pop("kind")](**fields)


def spans_from_stored(stored: Stored | None) -> SpanRules | None:
    return SpanRules(**_with_stages(stored)) if stored else None


def as_plain_data(stored: Stored) -> dict[str, object]:
    """With no subclass of a string, which a checkpoint could not be loaded with."""
    return json.loads(json.dumps(stored))


def _with_stages(stored: Stored) -> dict[str, Any]:
    return {
        name: _STAGES[name](**_with_stages(value)) if name in _STAGES and value else value
        for name, value in stored.items()
    }
