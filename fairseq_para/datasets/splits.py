"""Naive and realistic splits.

A naive split holds out rows at random. A realistic one holds out whole templates, while each
held-out row's meaning keeps a template in training. Without a `template` field, each distinct
source is a template of its own.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress, groupby
from operator import not_

from fairseq_para.datasets.rows import Row

SEED = 1
VALID_SHARE = 0.1
TEST_SHARE = 0.2

Split = tuple[list[Row], list[Row]]  # Kept for training, and held out. Both keep their order.
Names = frozenset[str]


def template_of(row: Row) -> str:
    return row.template or row.source


def split_naive(rows: Sequence[Row], share: float, seed: int) -> Split:
    count = min(round(share * len(rows)), len(rows) - 1)
    held = set(random.Random(seed).sample(range(len(rows)), count))
    return _partition(rows, [index in held for index in range(len(rows))])


def split_realistic(rows: Sequence[Row], share: float, seed: int) -> Split:
    """Holds out fewer rows than `share` where too few meanings have a template to spare."""
    meanings = defaultdict(set)
    for row, names in zip(rows, _names(rows), strict=True):
        meaning = _mask(row.target, names) if names else row.group or row.target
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
    return _partition(rows, [template_of(row) in held for row in rows])


def _names(rows: Sequence[Row]) -> list[Names]:
    """The words that fill each row's template: those that not all of its rows have."""
    sources = [Counter(row.source.split()) for row in rows]
    common: dict[str, Counter[str]] = {}
    for row, words in zip(rows, sources, strict=True):
        common[template_of(row)] = common.get(template_of(row), words) & words
    return [
        frozenset(words - common[template_of(row)])
        for row, words in zip(rows, sources, strict=True)
    ]


def _mask(text: str, names: Names) -> str:
    runs = groupby(text.split(), key=names.__contains__)
    return " ".join("\t" if is_name else " ".join(words) for is_name, words in runs)


def _partition(rows: Sequence[Row], is_held: Sequence[bool]) -> Split:
    held = list(compress(rows, is_held))
    return without_leaks(list(compress(rows, map(not_, is_held))), held), held


def without_leaks(train: list[Row], held: Sequence[Row]) -> list[Row]:
    """`train`, less each paraphrase that is a wording of `held` alone, with any names in it."""
    if not any(row.paraphrase for row in train):
        return train
    named = list(zip([*train, *held], _names([*train, *held]), strict=True))
    trained, unseen = (
        {text for row, names in part for text in (row.source, _mask(row.source, names))}
        for part in (named[: len(train)], named[len(train) :])
    )
    unseen -= trained
    return [
        row._replace(paraphrase="")
        if unseen & {row.paraphrase, _mask(row.paraphrase, names)}
        else row
        for row, names in named[: len(train)]
    ]


def shared_templates(first: Sequence[Row], second: Sequence[Row]) -> set[str]:
    return set(map(template_of, first)) & set(map(template_of, second))


SPLITTERS = {"naive": split_naive, "realistic": split_realistic}
