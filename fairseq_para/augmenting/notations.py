"""Where a row's values are, and its target for another wording or other values.

Requests and TOP's trees follow the order of their wording, so their targets are written anew. Any
other notation is learned from the rows, as the parser learns it.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from fairseq_para.augmenting.copied_values import CopiedValues, Keywords
from fairseq_para.codec.text import TextCodec
from fairseq_para.datasets.requests import Request, chunks_of, request_of, spans_of, target_of
from fairseq_para.datasets.rows import Row
from fairseq_para.datasets.top import Tree, top_slot, tree_of
from fairseq_para.text.source import Source
from fairseq_para.values.alignment import Aligned, blanked
from fairseq_para.values.places import BETWEEN
from fairseq_para.values.slots import Listed


class Value(NamedTuple):
    slot: str
    text: str  # As the source has it.
    subtree: str = ""  # In a tree, the slot with all that is inside it.
    place: Hashable = ()  # In a learned notation, this tells apart the arguments of one call.


class Marked(NamedTuple):
    meaning: Hashable  # What is left of the target without its values.
    values: list[Value]
    is_learned: bool = False  # So the rest of the target may depend on a value in unseen ways.


class Notations:
    def __init__(self, rows: Sequence[Row], listed: Listed) -> None:
        self._rows, self._listed = rows, listed

    def is_free_text(self) -> bool:
        return not any(map(_has_fixed_notation, self._rows)) and self._codec.is_free_text

    def marked(self, row: Row) -> Marked:
        if request := request_of(row):
            slots = sorted(slot for slot, _ in request.slots)
            return Marked((request.intent, *slots), [Value(*slot) for slot in request.slots])
        if tree := tree_of(row):
            values = [Value(*slot) for slot in tree.slots]
            return Marked((tree.intent, *sorted(value.slot for value in values)), values)
        source, aligned = self._aligned(row)
        copies = (copy for copy in aligned.copies() if copy.slot != BETWEEN)
        texts = ((x.slot, row.source[slice(*source.characters(x.start, x.end))]) for x in copies)
        values = [Value(place.name, text, place=place) for place, text in texts]
        return Marked(aligned.frame(), values, is_learned=True)

    def protected(self, row: Row, wording: str, hidden: Sequence[Value]) -> CopiedValues:
        """What must survive of `wording`, which is the row's source less the `hidden` values."""
        if _has_fixed_notation(row):
            return CopiedValues.exactly(x.text for x in self.marked(row).values if x not in hidden)
        target = row.target
        for value in hidden:
            target = target.replace(value.text, " ")
        return CopiedValues.of(wording, target, self._keywords)

    def target(self, row: Row, source: str, values: Sequence[Value]) -> str | None:
        """`values` stand for the row's own, one for one. None if the target cannot hold them."""
        if request := request_of(row):
            return _request_target(request, source, values)
        if tree := tree_of(row):
            return _tree_target(tree._replace(has_all_words=self._trees_have_words), source, values)
        if (old := self.marked(row)).values == values:
            return row.target
        (_, aligned), new = self._aligned(row), self._codec.encode_source(source)
        numbers = [n for n, copy in enumerate(aligned.copies()) if copy.slot != BETWEEN]
        words = aligned.values()
        for number, value in zip(numbers, values, strict=True):
            words[number] = self._codec.encode_value(value.text)
        if not {*range(len(words))} <= {*(wording := blanked(new, words))}:
            return None
        target = self._codec.render(new, aligned.reworded(wording, words).parts).text
        return (
            target if self.marked(Row(source, target)) == old._replace(values=[*values]) else None
        )

    @cached_property
    def _trees_have_words(self) -> bool:
        """A source that is all slots does not show it, so the file decides."""
        votes = [tree.has_all_words for tree in map(tree_of, self._rows) if tree]
        return 2 * sum(votes) >= len(votes)

    def _aligned(self, row: Row) -> tuple[Source, Aligned]:
        source = self._codec.encode_source(row.source)
        return source, self._codec.align(source, row.target)

    @cached_property
    def _codec(self) -> TextCodec:
        return TextCodec.fit([(row.source, row.target) for row in self._rows], self._listed)

    @cached_property
    def _keywords(self) -> Keywords:
        return Keywords.of([(row.source, row.target) for row in self._rows])


def _has_fixed_notation(row: Row) -> bool:
    return bool(request_of(row) or tree_of(row))


def _request_target(old: Request, source: str, values: Sequence[Value]) -> str | None:
    if not (chunks := chunks_of(source, slots := [(x.slot, x.text) for x in values])):
        return None
    # A file whose slots have a fixed order, such as the alphabet's, keeps it.
    as_read = target_of(old.intent, filter(all, chunks_of(old.text, old.slots)))
    follows_text = as_read == target_of(old.intent, old.slots)
    return target_of(old.intent, filter(all, chunks) if follows_text else slots)


def _tree_target(old: Tree, source: str, values: Sequence[Value]) -> str | None:
    if (spans := spans_of(source, [value.text for value in values])) is None:
        return None
    subtrees = [value.subtree or top_slot(value.slot, value.text) for value in values]
    return old.reworded(source, sorted(zip(spans, subtrees, strict=True)))
