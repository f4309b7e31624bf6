"""Naive and realistic splits.

A naive split holds out rows at random. A realistic one holds out whole templates, while each
held-out row's meaning keeps a template in training. Without a `template` field, each distinct
source is a template of its own.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import compress, groupby
from operator import and_

from fairseq_para.corpora.rows import Row

Split = tuple[list[Row], list[Row]]  # Kept for training, and held out. Both keep their order.
Names = frozenset[str]

_NO_NAMES: Names = frozenset()


def template_of(row: Row) -> str:
    return row.template or row.source


def split_naive(rows: Sequence[Row], share: float, seed: int) -> Split:
    count = min(round(share * len(rows)), len(rows) - 1)
    held = set(random.Random(seed).sample(range(len(rows)), count))
    return _partition(rows, [index in held for index in range(len(rows))], [_NO_NAMES] * len(rows))


def split_realistic(rows: Sequence[Row], share: float, seed: int) -> Split:
    """Holds out fewer rows than `share` where too few meanings have a template to spare."""
    names = _names(rows)
    meanings = defaultdict(set)
    for row, own in zip(rows, names, strict=True):
        meaning = _mask(row.target, own) if row.template else row.group or row.target
        meanings[template_of(row)].add(meaning)
    sizes = Counter(map(template_of, rows))
    templates_of = Counter(meaning for found in meanings.values() for meaning in found)
    spare = {meaning: min(n - 1, math.ceil(share * n)) for meaning, n in templates_of.items()}
    held: set[str] = set()
    wanted = round(share * len(rows))
    for template in random.Random(seed).sample(list(sizes), len(sizes)):
        if wanted > 0 and all(spare[meaning] for meaning in meanings[template]):
            held.add(template)
            wanted -= sizes[template]
            for meaning in meanings[template]:
                spare[meaning] -= 1
    return _partition(rows, [template_of(row) in held for row in rows], names)


def _names(rows: Sequence[Row]) -> list[Names]:
    """The words that fill each row's template: those that not all of its rows have, or the
    copied ones where it is only ever filled one way."""
    sources = defaultdict(set)
    for row in rows:
        sources[row.template].add(row.source)
    wording = {
        template: reduce(and_, (Counter(source.split()) for source in filled))
        for template, filled in sources.items()
        if template and len(filled) > 1
    }

    def names(row: Row) -> Names:
        if row.template in wording:
            return frozenset(Counter(row.source.split()) - wording[row.template])
        return frozenset(row.source.split()).intersection(row.target.split())

    return [names(row) if row.template else _NO_NAMES for row in rows]


def _mask(text: str, names: Names) -> str:
    runs = groupby(text.split(), key=names.__contains__)
    return "\t".join("" if is_name else " ".join(words) for is_name, words in runs)


def _partition(rows: Sequence[Row], is_held: Sequence[bool], names: Sequence[Names]) -> Split:
    """A held-out wording must not come back as a training row's paraphrase, with any names."""
    wordings: dict[bool, set[str]] = {True: set(), False: set()}
    for row, held, own in zip(rows, is_held, names, strict=True):
        wordings[held].add(_mask(row.source, own))
    unseen = wordings[True] - wordings[False]
    kept = [
        row._replace(paraphrase="") if _mask(row.paraphrase, own) in unseen else row
        for row, held, own in zip(rows, is_held, names, strict=True)
        if not held
    ]
    return kept, list(compress(rows, is_held))


def shared_templates(first: Sequence[Row], second: Sequence[Row]) -> set[str]:
    return set(map(template_of, first)) & set(map(template_of, second))


SPLITTERS = {"naive": split_naive, "realistic": split_realistic}
