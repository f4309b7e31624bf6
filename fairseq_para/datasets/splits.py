"""Naive and realistic splits.

A naive split holds out rows at random. A realistic one holds out whole templates, while each
held-out row's meaning keeps a template in training. Without a `template` field, each distinct
source is a template of its own.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from operator import not_
from typing import NamedTuple

from fairseq_para.datasets.rows import Row
from fairseq_para.text.tokens import is_word, split
from fairseq_para.values.alignment import Frame, align_tokens, blanked

SEED = 1
VALID_SHARE = 0.1
TEST_SHARE = 0.2

Split = tuple[list[Row], list[Row]]  # Kept for training, and held out. Both keep their order.


def template_of(row: Row) -> str:
    return row.template or row.source


def split_naive(rows: Sequence[Row], share: float, seed: int) -> Split:
    count = min(round(share * len(rows)), len(rows) - 1)
    held = set(random.Random(seed).sample(range(len(rows)), count))
    return _partition(rows, [index in held for index in range(len(rows))])


def split_realistic(rows: Sequence[Row], share: float, seed: int) -> Split:
    """Holds out fewer rows than `share` where too few meanings have a template to spare."""
    meanings: dict[str, set[Frame | str]] = defaultdict(set)
    for filled in _filled_templates(rows):
        row = filled.row
        meaning = filled.frame(row.target) if filled.varying else row.group or row.target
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


class _Filled(NamedTuple):
    row: Row
    varying: frozenset[str]  # Its source's tokens that not all rows of its template have.

    def frame(self, text: str) -> Frame:
        """One of the row's texts, less the values that fill the template."""
        tokens = split(text)
        values = align_tokens(split(self.row.source), tokens, {*tokens} - self.varying).values()
        return blanked(tokens, [value for value in values if any(map(is_word, value))])


def _filled_templates(rows: Sequence[Row]) -> Iterator[_Filled]:
    sources = [Counter(split(row.source)) for row in rows]
    common: dict[str, Counter[str]] = {}
    for row, tokens in zip(rows, sources, strict=True):
        common[template_of(row)] = common.get(template_of(row), tokens) & tokens
    for row, tokens in zip(rows, sources, strict=True):
        yield _Filled(row, frozenset(tokens - common[template_of(row)]))


def _partition(rows: Sequence[Row], is_held: Sequence[bool]) -> Split:
    held = list(compress(rows, is_held))
    return without_leaks(list(compress(rows, map(not_, is_held))), held), held


def without_leaks(train: list[Row], held: Sequence[Row]) -> list[Row]:
    """`train`, less each paraphrase that is a wording of `held` alone, with any values in it."""
    if not any(row.paraphrase for row in train):
        return train
    filled = [*_filled_templates([*train, *held])]
    trained, unseen = (
        {text for x in part for text in (x.row.source, x.frame(x.row.source))}
        for part in (filled[: len(train)], filled[len(train) :])
    )
    unseen -= trained
    return [
        x.row._replace(paraphrase="")
        if unseen & {x.row.paraphrase, x.frame(x.row.paraphrase)}
        else x.row
        for x in filled[: len(train)]
    ]


def shared_templates(first: Sequence[Row], second: Sequence[Row]) -> set[str]:
    return set(map(template_of, first)) & set(map(template_of, second))


SPLITTERS = {"naive": split_naive, "realistic": split_realistic}
