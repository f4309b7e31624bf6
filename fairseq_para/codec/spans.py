"""What a decoder that copies each value as a whole knows of its targets: slots, and structure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from fairseq_para.codec.phrases import words_of
from fairseq_para.codec.segments import is_reference
from fairseq_para.codec.structure import VALUE, Structure
from fairseq_para.text.literals import JOINT, shown
from fairseq_para.text.tokens import is_word
from fairseq_para.values.alignment import Part

Targets = Iterable[Sequence[Part]]  # Shortened.


@dataclass(frozen=True)
class SpanRules:
    slots: list[str] = field(default_factory=list)  # What `slot_told_by` gives before a value.
    structure: Structure | None = None

    @classmethod
    def fit(cls, targets: Targets) -> "SpanRules":
        slots: set[str] = set()
        for parts in targets:
            slot = None
            for part in parts:
                if not isinstance(part, str):
                    slots.add(slot or "")
                    slot = None
                elif slot is None or is_word(slot_told_by(part)):
                    slot = slot_told_by(part)
        return cls(sorted(slots))

    def with_structure_of(self, targets: Targets, quotes: list[str]) -> "SpanRules":
        return replace(self, structure=Structure.fit(_items(targets), quotes))

    def also_allowing(self, targets: Targets) -> "SpanRules":
        structure = self.structure and self.structure.also_allowing(_items(targets))
        return replace(self, structure=structure)


def slot_told_by(token: str) -> str:
    """What the tagger goes by: the last word of a phrase, or else its marks."""
    texts = [shown(x) for x in words_of(token) if not is_reference(x)]
    return next(filter(is_word, reversed(texts)), "".join(texts))


def items_of(part: Part) -> list[str]:
    """What a `Structure` reads."""
    if not isinstance(part, str):
        return [VALUE]
    return [VALUE if is_reference(x) else x for x in words_of(part) if x != JOINT]


def _items(targets: Targets) -> Iterator[list[str]]:
    return ([item for part in parts for item in items_of(part)] for parts in targets)
