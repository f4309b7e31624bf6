"""What a source and its target say, apart from their values, and where those values are."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from fairseq_para.text.codec import TextCodec
from fairseq_para.text.interface import Codec, Source
from fairseq_para.text.literals import Literal, shown
from fairseq_para.text.names import (
    Frame,
    Masked,
    Span,
    locate,
    longest_matches,
    mask,
    name_spans,
    word_roles,
)
from fairseq_para.text.normalising import Pairs
from fairseq_para.text.slots import label_of, slots_of_values

_BLANK = Literal("…", False, False).token()
_QUOTES_TO_FIRST_VALUE = 3  # As in `{"intent": "`.


class Copy(NamedTuple):
    """A value, and the characters of the source that it takes."""

    slot: str
    text: str
    start: int
    end: int


class Reading(NamedTuple):
    wording: list[str]  # The source's tokens, with `{slot}` for each value.
    form: str  # The target, with `…` for each value.
    values: list[Copy]


@dataclass(frozen=True)
class PairReader:
    codec: TextCodec
    keywords: Collection[str] = frozenset()

    @classmethod
    def fit(cls, pairs: Pairs) -> "PairReader":
        reader = cls(TextCodec.fit(pairs))
        encoded = [reader._encoded(*pair) for pair in pairs]
        return replace(reader, keywords=word_roles(lambda: encoded).keywords)

    @classmethod
    def of_model(cls, codec: Codec, keywords: Collection[str]) -> "PairReader":
        """It reads whole tokens of the user's own text, whatever the model reads."""
        whole = codec if isinstance(codec, TextCodec) else TextCodec()
        return cls(replace(whole, subwords=None, domains=[]), frozenset(keywords))

    def __call__(self, source_text: str, target_text: str) -> Reading:
        source, target = self._encoded(source_text, target_text)
        names = [] if self.codec.is_free_text else [*self._names(source, target)]
        places = locate(source, [target[start:end] for start, end in names])
        frame: list[str | int] = [*target]
        for number, (start, end) in reversed([*enumerate(names)]):
            frame[start:end] = [number]
        values, wording = [], [*source]
        for number, slot in slots_of_values(tuple(frame)).items():
            first, past = places[number]
            start, end = source.offsets[first][0], source.offsets[past - 1][1]
            values.append(Copy(label_of(slot), source_text[start:end], start, end))
            wording[first:past] = [f"{{{label_of(slot)}}}", *[""] * (past - first - 1)]
        return Reading([*filter(None, wording)], self._form(source, tuple(frame)), values)

    def masked(self, source_text: str, target_text: str) -> tuple[Source, Masked]:
        """Here a name that the target has twice is one name."""
        source, target = self._encoded(source_text, target_text)
        return source, mask(source, target, self.keywords)

    def _names(self, source: Source, target: list[str]) -> Iterator[Span]:
        """A keyword that the source has too, as "count" in `count(X)`, is a value only in quotes.
        Even there it is none if it is the first value, since that is where an intent stands."""
        quotes = [n for n, x in enumerate(target) if shown(x) in self.codec.notation.quoting.quotes]
        for start, end in longest_matches(source, target):
            inside = [*name_spans(source, target[start:end], self.keywords)]
            if start - 1 in (quotes if inside else quotes[_QUOTES_TO_FIRST_VALUE:]):
                yield start, end
            else:
                yield from ((start + first, start + past) for first, past in inside)

    def _form(self, source: Source, frame: Frame) -> str:
        return self.codec.decode(source, [x if isinstance(x, str) else _BLANK for x in frame])

    def _encoded(self, source_text: str, target_text: str) -> tuple[Source, list[str]]:
        source = self.codec.encode_source(source_text)
        return source, self.codec.encode_target(source, target_text)
