"""Checks that match what one sentence marks, such as a quantity or a modal, with the other's."""

from collections.abc import Callable, Iterable

from fairseq_para.english import dates, lexicon, verbs
from fairseq_para.english.acts import COMMAND, act_of, is_request
from fairseq_para.english.quantities import quantities
from fairseq_para.english.sentence import Mark, Sentence, listed
from fairseq_para.entailment.checks.flaw import Check, Flaw, difference
from fairseq_para.entailment.relations import FORWARD

_MAX_TRACE = 1 / 3  # The share of a dropped clause's words that other clauses may hold too.


def _matching(name: str, noun: str, read: Callable[[Sentence], Iterable[Mark]]) -> Check:
    def check(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
        ours, theirs = [*read(source)], [*read(output)]
        lost, added = _unmatched(ours, theirs), _unmatched(theirs, ours)
        if not (lost and added):
            lost, added = ([x for x in marks if x.is_firm] for marks in (lost, added))
        spare, other = (lost, output) if relation == FORWARD else (added, source)
        are_details = all(_is_detail(x, other) for x in spare)
        old, new = ([x.text for x in marks] for marks in (lost, added))
        return difference(name, noun, old, new, relation if are_details else "")

    return check


def _unmatched(ours: list[Mark], theirs: list[Mark]) -> list[Mark]:
    senses = {sense for mark in theirs for sense in mark.senses}
    return [mark for mark in ours if mark.text and mark.senses.isdisjoint(senses)]


def _is_detail(mark: Mark, other: Sentence) -> bool:
    hosts = mark.hosts
    return hosts is not None and sum(map(other.has, hosts)) <= _MAX_TRACE * len(hosts)


def _modals(sentence: Sentence) -> list[Mark]:
    """A command can stand for a duty or for advice."""
    marks = [*verbs.modals(sentence, asks := is_request(sentence))]
    commands = asks and COMMAND in act_of(sentence).senses
    return marks + [Mark(listed("duty advice"), "", is_firm=False)] * commands


number_flaw = _matching("number", "quantity", lambda x: quantities(x)[0])
date_flaw = _matching("date", "date", dates.dates)
side_flaw = _matching("limit", "limit", dates.sides)
modality_flaw = _matching("modality", "modal or hedge", _modals)
degree_flaw = _matching("degree", "superlative", lexicon.superlatives)


def person_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    """Only an owner must not simply come or go: "show me flights" is "show flights"."""
    ours, theirs = [*lexicon.persons(source)], [*lexicon.persons(output)]
    lost, added = _unmatched(ours, theirs), _unmatched(theirs, ours)
    if is_request(source) or is_request(output):  # "Can you book it?" is "I want it booked".
        lost, added = ([x for x in marks if x.text.lower() != "you"] for marks in (lost, added))
    if lost and added:
        return difference("person", "person", [lost[0].text], [added[0].text])
    owners = ([x.text for x in y if x.text.lower() in ("my", "our")] for y in (lost, added))
    return difference("person", "owner", next(owners), next(owners), relation)
