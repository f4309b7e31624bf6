"""The label that a target may begin with, such as the intent in `{"intent": "cancel", ...}`.

A source often has that very word. A model that learned to copy it would give "change my order" the
intent "change", which does not exist.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from fairseq_para.text.quoting import Piece, key_places

_MIN_SHARE_WRITTEN = 0.1
_MAX_SHARE_COPIED_ONCE = 0.02  # More shows that the place takes new names.


def label_places(target: Sequence[Piece]) -> set[int]:
    """The places of the pieces inside the first string that is no key."""
    keys = key_places(target)
    for quote, run in groupby(range(len(target)), lambda place: target[place].quote):
        inside = {*[*run][:-1]}  # The last is the closing mark.
        if quote and inside.isdisjoint(keys):
            return inside
    return set()


def has_labels_in_sources(targets: Iterable[Sequence[Piece]]) -> bool:
    """Whether first strings are of a closed set, and rows that could copy one mostly have one that
    other rows must write."""
    written, copied = Counter[str](), Counter[str]()
    for target in targets:
        if label := [target[place] for place in sorted(label_places(target))]:
            uses = copied if all(piece.original for piece in label) else written
            uses["".join(piece.written for piece in label)] += 1
    rows = written.total() + copied.total()
    copied_once = sum(count == 1 and text not in written for text, count in copied.items())
    return (
        written.total() >= _MIN_SHARE_WRITTEN * rows
        and copied_once <= _MAX_SHARE_COPIED_ONCE * rows
        and 2 * sum(copied[text] for text in written) > copied.total()
    )
