"""Where a row's values are, and its target for another wording or other values.

Requests and TOP's trees follow the order of their wording, so their targets are written anew. Any
other notation is learned from the rows, as the parser learns it.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from fairseq_para.augmenting.copied_names import CopiedNames, Keywords
from fairseq_para.datasets.requests import Request, chunks_of, request_of, target_of
from fairseq_para.datasets.rows import Row
from fairseq_para.datasets.top import Tree, top_slot, tree_of
from fairseq_para.text.names import Frame, fill, locate
from fairseq_para.text.readings import PairReader
from fairseq_para.text.slots import label_of, slots_of_values, spans_of


class Value(NamedTuple):
    slot: str
    text: str  # As the source has it.
    subtree: str = ""  # In a tree, the slot with all that is inside it.
    place: Frame = ()  # In a learned notation, this tells apart the arguments of one call.


class Marked(NamedTuple):
    meaning: Hashable  # What is left of the target without its values.
    values: list[Value]
    is_learned: bool = False  # So the rest of the target may depend on a value in unseen ways.


class Notations:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    def is_free_text(self) -> bool:
        return not any(map(_has_fixed_notation, self._rows)) and self._reader.codec.is_free_text

    def marked(self, row: Row) -> Marked:
        if request := request_of(row):
            slots = sorted(slot for slot, _ in request.slots)
            return Marked((request.intent, *slots), [Value(*slot) for slot in request.slots])
        if tree := tree_of(row):
            values = [Value(*slot) for slot in tree.slots]
            return Marked((tree.intent, *sorted(value.slot for value in values)), values)
        source, (frame, names) = self._reader.masked(row.source, row.target)
        spans = locate(source, names)
        texts = [row.source[source.offsets[a][0] : source.offsets[b - 1][1]] for a, b in spans]
        values = [Value(label_of(x), texts[n], place=x) for n, x in slots_of_values(frame).items()]
        return Marked(frame, values, is_learned=True)

    def protected(self, row: Row, wording: str, hidden: Sequence[Value]) -> CopiedNames:
        """What must survive of `wording`, which is the row's source less the `hidden` values."""
        if _has_fixed_notation(row):
            return CopiedNames.exactly(x.text for x in self.marked(row).values if x not in hidden)
        target = row.target
        for value in hidden:
            target = target.replace(value.text, " ")
        return CopiedNames.of(wording, target, self._keywords)

    def target(self, row: Row, source: str, values: Sequence[Value]) -> str | None:
        """`values` stand for the row's own, one for one. None if the target cannot hold them."""
        if request := request_of(row):
            return _request_target(request, source, values)
        if tree := tree_of(row):
            return _tree_target(tree._replace(has_all_words=self._trees_have_words), source, values)
        if (old := self.marked(row)).values == values:
            return row.target
        codec, (_, (frame, names)) = self._reader.codec, self._reader.masked(row.source, row.target)
        for number, value in zip(slots_of_values(frame), values, strict=True):
            names[number] = codec.encode_name(value.text)
        target = codec.decode(codec.encode_source(source), fill(frame, names))
        return (
            target if self.marked(Row(source, target)) == old._replace(values=[*values]) else None
        )

    @cached_property
    def _trees_have_words(self) -> bool:
        """A source that is all slots does not show it, so the file decides."""
        votes = [tree.has_all_words for tree in map(tree_of, self._rows) if tree]
        return 2 * sum(votes) >= len(votes)

    @cached_property
    def _reader(self) -> PairReader:
        return PairReader.fit([(row.source, row.target) for row in self._rows])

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
