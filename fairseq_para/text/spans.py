"""A target for a decoder that copies each name as a whole: tokens to write, and source spans."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from fairseq_para.text.interface import Tokens
from fairseq_para.text.literals import Literal, shown
from fairseq_para.text.names import Span, locate, name_spans
from fairseq_para.text.phrases import words_of
from fairseq_para.text.segments import is_reference
from fairseq_para.text.structure import NAME, NUMBER, Structure
from fairseq_para.text.tokens import is_number, is_word

_JOINT = Literal("", True, True).token()

Part = str | Span
Rows = Iterable[tuple[Tokens, Tokens]]  # Sources, and their shortened targets.


@dataclass(frozen=True)
class SpanRules:
    keywords: list[str] = field(default_factory=list)  # No span begins or ends with one.
    slots: list[str] = field(default_factory=list)  # What `slot_told_by` gives before a name.
    structure: Structure | None = None

    def parts(self, source: Tokens, target: Tokens) -> list[Part]:
        names = [*name_spans(source, target, self._keywords)]
        spans = locate(source, [target[start:end] for start, end in names])
        parts: list[Part] = [*target]
        for (start, end), span in reversed([*zip(names, spans, strict=True)]):
            parts[start:end] = [span]
        return parts

    def with_slots_of(self, rows: Rows) -> "SpanRules":
        slots: set[str] = set()
        for source, target in rows:
            slot = None
            for part in self.parts(source, target):
                if not isinstance(part, str):
                    slots.add(slot or "")
                    slot = None
                elif slot is None or is_word(slot_told_by(part)):
                    slot = slot_told_by(part)
        return replace(self, slots=sorted(slots))

    def with_structure_of(self, rows: Rows, quotes: list[str]) -> "SpanRules":
        return replace(self, structure=Structure.fit(self._targets(rows), quotes))

    def also_allowing(self, rows: Rows) -> "SpanRules":
        structure = self.structure and self.structure.also_allowing(self._targets(rows))
        return replace(self, structure=structure)

    def _targets(self, rows: Rows) -> Iterator[Sequence[str]]:
        return ([*_items(source, self.parts(source, target))] for source, target in rows)

    @cached_property
    def _keywords(self) -> frozenset[str]:
        return frozenset(self.keywords)


def slot_told_by(token: str) -> str:
    """The last word of a phrase, as `names.slots_of` has it, or else its marks."""
    texts = [shown(x) for x in words_of(token) if not is_reference(x)]
    return next(filter(is_word, reversed(texts)), "".join(texts))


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
