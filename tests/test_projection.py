"""Which labels follow, by brute force. A sentence is the set of worlds in which it is true."""

from collections import defaultdict
from functools import cache
from itertools import combinations, product

import pytest

from fairseq_para.entailment.projection import RULES, Change, agrees

WORLDS = range(5)
# Only contingent sentences: one that is never true would both entail and contradict.
SENTENCES = [frozenset(x) for size in range(1, len(WORLDS)) for x in combinations(WORLDS, size)]
LABELS = ("entailment", "non-entailment", "contradiction", "neutral")
RELATIONS = {
    "unchanged": lambda old, new: old == new,
    "equivalent": lambda old, new: old == new,
    "forward": lambda old, new: old < new,  # Less detail is true in more worlds.
    "reverse": lambda old, new: old > new,
}
CHANGES = [Change(*pair) for pair in product(RELATIONS, repeat=2)]


def label_of(premise, hypothesis):
    if premise <= hypothesis:
        return "entailment"
    return "neutral" if premise & hypothesis else "contradiction"


@cache
def outcomes():
    """For each change and three-way label, all the labels that the new pair can have."""
    rewritten = {
        name: [(old, new) for old, new in product(SENTENCES, repeat=2) if holds(old, new)]
        for name, holds in RELATIONS.items()
    }
    found = defaultdict(set)
    for change in CHANGES:
        for (p, new_p), (h, new_h) in product(*(rewritten[name] for name in change)):
            found[change, label_of(p, h)].add(label_of(new_p, new_h))
    return found


def follows(label, change):
    possible = [
        new
        for (its, old), labels in outcomes().items()
        if its == change and agrees(label, old)
        for new in labels
    ]
    assert possible
    return all(agrees(label, new) for new in possible)


@pytest.mark.parametrize("label", LABELS)
def test_the_sound_rules_keep_exactly_the_labels_that_follow(label):
    tried = {Change("unchanged", "unchanged"), *RULES["sound"][label].changes()}
    assert tried == {change for change in CHANGES if follows(label, change)}


def test_the_published_table_keeps_a_label_that_does_not_follow():
    wrong = {
        (label, *change)
        for label in LABELS[:2]
        for change in RULES["published"][label].changes()
        if not follows(label, change)
    }
    assert wrong == {("non-entailment", "reverse", x) for x in ("unchanged", "equivalent")}

    an_animal_runs, a_dog_runs, a_dog_moves = (
        {"dog runs", "cat runs"},
        {"dog runs"},
        {"dog runs", "dog walks"},
    )
    assert RELATIONS["reverse"](an_animal_runs, a_dog_runs)
    assert label_of(an_animal_runs, a_dog_moves) == "neutral"
    assert label_of(a_dog_runs, a_dog_moves) == "entailment"


def test_the_first_three_changes_need_only_two_paraphrases():
    assert [*RULES["sound"]["contradiction"].changes()][:3] == [
        ("equivalent", "unchanged"),
        ("unchanged", "equivalent"),
        ("equivalent", "equivalent"),
    ]
