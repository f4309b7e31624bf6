"""Training rows that are probably mislabelled, since the other rows disagree with them.

The parser is no judge of that, because it learns its training rows by heart.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation.diagnosis import kind_of
from fairseq_para.text.matching import matches
from fairseq_para.text.tokens import normal_words
from fairseq_para.values.rendering import Rendered

_MAX_ROWS = 10_000  # Each is compared with all the others.
_NEIGHBOURS, _LEAST_COSINE = 5, 0.25
_ROWS_AT_ONCE = 500
_LEAST_USES = 5  # Of a value under another slot.


class Suspect(NamedTuple):
    row: Row
    reason: str


def suspects(rows: Sequence[Row], read: Callable[[Row], Rendered]) -> list[Suspect]:
    rows = [*dict.fromkeys(rows)][:_MAX_ROWS]
    readings = [*map(read, rows)]
    kinds = [kind_of(row.target, reading) for row, reading in zip(rows, readings, strict=True)]
    found = dict(_odd_values(readings, kinds)) | dict(_odd_kinds(rows, readings, kinds))
    return [Suspect(rows[number], found[number]) for number in sorted(found)]


def _odd_kinds(
    rows: Sequence[Row], readings: Sequence[Rendered], kinds: Sequence[str]
) -> Iterator[tuple[int, str]]:
    # A wrong intent may bring wrong slots, so the wording has all values alike.
    wordings = [
        (row.domain, *("{}" if word.startswith("{") else word for word in reading.wording()))
        for row, reading in zip(rows, readings, strict=True)
    ]
    # Rows that only repeat a wording with other values would fill each other's neighbourhood.
    copies = Counter(zip(wordings, kinds, strict=True))
    sizes, distinct = Counter(kind for _, kind in copies), [*copies]
    reasons = {}
    for own, near in zip(distinct, _nearest([wording for wording, _ in distinct]), strict=True):
        theirs = {distinct[number][1] for number in near}
        is_outvoted = len(near) == _NEIGHBOURS and len(theirs) == 1 and copies[own] == 1
        if is_outvoted and sizes[own[1]] > _NEIGHBOURS and not matches(min(theirs), own[1]):
            reasons[own] = f"the {_NEIGHBOURS} wordings most like it are all {min(theirs)}"
    keys = enumerate(zip(wordings, kinds, strict=True))
    return ((number, reasons[key]) for number, key in keys if key in reasons)


def _nearest(wordings: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """For each, the others with the highest cosine of TF-IDF vectors, if that is high enough."""
    from scipy.sparse import csr_array, diags_array  # Takes a moment.

    numbers = dict[str, int]()
    cells = [
        (row, numbers.setdefault(x, len(numbers))) for row, y in enumerate(wordings) for x in y
    ]
    counts = csr_array((np.ones(len(cells)), np.transpose(cells)))
    vectors = counts @ diags_array(np.log(len(wordings) / (counts > 0).sum(0)))
    vectors = diags_array((vectors**2).sum(1).clip(min=1e-9) ** -0.5) @ vectors
    for start in range(0, len(wordings), _ROWS_AT_ONCE):
        block = (vectors[start : start + _ROWS_AT_ONCE] @ vectors.T).toarray()
        for number, cosines in enumerate(block, start):
            cosines[number] = 0
            close = np.flatnonzero(cosines >= _LEAST_COSINE)
            yield close[np.argsort(-cosines[close], kind="stable")[:_NEIGHBOURS]].tolist()


def _odd_values(readings: Sequence[Rendered], kinds: Sequence[str]) -> Iterator[tuple[int, str]]:
    uses: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for reading, kind in zip(readings, kinds, strict=True):
        for value in reading.values:
            uses[(kind, *normal_words(value.text))][value.slot] += 1
    for number, (reading, kind) in enumerate(zip(readings, kinds, strict=True)):
        for value in reading.values:
            slots = uses[(kind, *normal_words(value.text))]
            ((usual, count),) = slots.most_common(1)
            if slots[value.slot] == 1 and count >= _LEAST_USES and not value.text.isdigit():
                yield number, f"{value.text!r} is {value.slot} here, and {usual} {count:,} times"
