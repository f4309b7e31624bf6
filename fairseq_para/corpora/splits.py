"""Naive and realistic splits.

A naive split holds out rows at random. A realistic one holds out whole templates, while each
held-out row's meaning keeps a template in training. Without a `template` field, each distinct
source is a template of its own.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import groupby
from operator import and_

from fairseq_para.corpora.rows import Row

Split = tuple[list[Row], list[Row]]  # Kept for training, and held out. Both keep their order.


def template_of(row: Row) -> str:
    return row.template or row.source


def split_naive(rows: Sequence[Row], share: float, seed: int) -> Split:
    count = min(round(share * len(rows)), len(rows) - 1)
    held = set(random.Random(seed).sample(range(len(rows)), count))
    return _partition(rows, lambda index: index in held)


def split_realistic(rows: Sequence[Row], share: float, seed: int) -> Split:
    """Holds out fewer rows than `share` where too few meanings have a template to spare."""
    by_template = defaultdict(list)
    for row in rows:
        by_template[template_of(row)].append(row)
    meanings = {template: _meanings(filled) for template, filled in by_template.items()}
    templates_of = Counter(meaning for found in meanings.values() for meaning in found)
    spare = {meaning: min(n - 1, math.ceil(share * n)) for meaning, n in templates_of.items()}
    held: set[str] = set()
    wanted = round(share * len(rows))
    for template in random.Random(seed).sample(list(by_template), len(by_template)):
        if wanted > 0 and all(spare[meaning] for meaning in meanings[template]):
            held.add(template)
            wanted -= len(by_template[template])
            for meaning in meanings[template]:
                spare[meaning] -= 1
    return _partition(rows, lambda index: template_of(rows[index]) in held)


def _meanings(filled: Sequence[Row]) -> set[str]:
    """The targets of one template's rows, less the names that fill it."""
    if not filled[0].template:
        return {row.group or row.target for row in filled}
    sources = [Counter(row.source.split()) for row in filled]
    varies = any(source != sources[0] for source in sources)
    wording = reduce(and_, sources) if varies else Counter()
    return {
        _mask(row.target, names=source - wording)
        for row, source in zip(filled, sources, strict=True)
    }


def _mask(target: str, names: Counter[str]) -> str:
    runs = groupby(target.split(), key=names.__contains__)
    return "\t".join("" if is_name else " ".join(words) for is_name, words in runs)


def _partition(rows: Sequence[Row], is_held: Callable[[int], bool]) -> Split:
    kept: list[Row] = []
    held: list[Row] = []
    for index, row in enumerate(rows):
        (held if is_held(index) else kept).append(row)
    if not held:
        return kept, held
    # A held-out wording must not come back as a training row's paraphrase.
    unseen = {row.source for row in held} - {row.source for row in kept}
    return [row._replace(paraphrase="") if row.paraphrase in unseen else row for row in kept], held


def shared_templates(first: Sequence[Row], second: Sequence[Row]) -> set[str]:
    return set(map(template_of, first)) & set(map(template_of, second))


SPLITTERS = {"naive": split_naive, "realistic": split_realistic}
