"""A target for a decoder that copies each name as a whole: tokens to write, and source spans."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from fairseq_para.text.interface import Tokens
from fairseq_para.text.literals import Literal
from fairseq_para.text.names import Span, locate, name_spans
from fairseq_para.text.phrases import words_of
from fairseq_para.text.segments import is_reference
from fairseq_para.text.structure import NAME, NUMBER, Structure

_JOINT = Literal("", True, True).token()

Part = str | Span


@dataclass(frozen=True)
class SpanRules:
    keywords: list[str] = field(default_factory=list)  # No span begins or ends with one.
    structure: Structure | None = None

    def parts(self, source: Tokens, target: Tokens) -> list[Part]:
        names = [*name_spans(source, target, self._keywords)]
        spans = locate(source, [target[start:end] for start, end in names])
        parts: list[Part] = [*target]
        for (start, end), span in reversed([*zip(names, spans, strict=True)]):
            parts[start:end] = [span]
        return parts

    def with_structure_of(
        self, rows: Iterable[tuple[Tokens, Tokens]], quotes: list[str]
    ) -> "SpanRules":
        """`rows` are sources and their shortened targets."""
        targets = [[*_items(source, self.parts(source, target))] for source, target in rows]
        return replace(self, structure=Structure.fit(targets, quotes))

    @cached_property
    def _keywords(self) -> frozenset[str]:
        return frozenset(self.keywords)


def is_number(name: Tokens) -> bool:
    """One that JSON and SQL can hold without quotes."""
    whole, point, fraction = name[0].partition(".")
    is_plain = name[0].isascii() and whole.isdecimal() and (whole == "0" or whole[0] != "0")
    return len(name) == 1 and is_plain and (fraction.isdecimal() or not point)


def _items(source: Tokens, parts: Sequence[Part]) -> Iterator[str]:
    """What a `Structure` reads."""
    for part in parts:
        if isinstance(part, str):
            yield from written_items(part)
        else:
            yield NUMBER if is_number(source[slice(*part)]) else NAME


def written_items(token: str) -> list[str]:
    """Less the empty literal that only joins two names."""
    return [NAME if is_reference(x) else x for x in words_of(token) if x != _JOINT]
