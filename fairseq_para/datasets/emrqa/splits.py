"""Naive and realistic splits of questions whose logical forms are known."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fairseq_para.datasets.emrqa.templates import spaced
from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError

TEST_SHARE, VALID_SHARE = 0.2, 0.1


def assign_templates(forms: Mapping[str, Iterable[str]], seed: int) -> dict[str, str]:
    """The split of each template. A form with two gives one to test, and with three one to
    validation as well, so every form keeps a template in training."""
    generator, splits = random.Random(seed), dict[str, str]()
    for form in sorted(forms):
        templates = sorted(forms[form])
        generator.shuffle(templates)
        count = len(templates)
        tested = max(1, round(TEST_SHARE * count)) if count >= 2 else 0
        validated = max(1, round(VALID_SHARE * count)) if count >= 3 else 0
        names = ["test"] * tested + ["valid"] * validated + ["train"] * count
        splits |= dict(zip(templates, names, strict=False))
    return splits


def assign_at_random(count: int, generator: random.Random) -> list[str]:
    """The split of each of `count` things."""
    tested, validated = round(TEST_SHARE * count), round(VALID_SHARE * count)
    names = ["test"] * tested + ["valid"] * validated + ["train"] * (count - tested - validated)
    generator.shuffle(names)
    return names


def split_questions(
    forms: Mapping[str, Sequence[Row]], realistic: bool, seed: int, fillings: int
) -> dict[str, list[Row]]:
    """Keeps at most `fillings` rows of each template, drawn at random."""
    generator = random.Random(seed)
    by_template: dict[str, list[Row]] = defaultdict(list)
    templates: dict[str, list[str]] = defaultdict(list)
    for form, rows in forms.items():
        for row in rows:
            key = spaced(row.template).lower()
            if key not in by_template:
                templates[form].append(key)
            by_template[key].append(row)
    kept = [
        (key, row)
        for key, rows in by_template.items()
        for row in generator.sample(rows, min(fillings, len(rows)))
    ]
    split_of = assign_templates(templates, seed)
    places = (
        [split_of[key] for key, _ in kept] if realistic else assign_at_random(len(kept), generator)
    )
    return gather((row for _, row in kept), places)


def gather(rows: Iterable[Row], places: Iterable[str]) -> dict[str, list[Row]]:
    splits: dict[str, list[Row]] = {"train": [], "valid": [], "test": []}
    for row, split in zip(rows, places, strict=True):
        splits[split].append(row)
    if empty := [split for split, found in splits.items() if not found]:
        raise InputError(f"too few questions or templates for a {empty[0]} split; give more files")
    return splits
