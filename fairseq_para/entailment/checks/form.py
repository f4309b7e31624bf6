"""Damage to a sentence's form, of which NLI models take no notice."""

from itertools import pairwise

from fairseq_para.entailment.checks.flaw import Flaw, shown
from fairseq_para.entailment.checks.requests import Act, act_of
from fairseq_para.entailment.checks.sentence import Sentence
from fairseq_para.entailment.english import AUXILIARIES, listed

_IS = listed("is are was were")
_GOING_ON = listed(
    "keep keeps kept continue continues continued go goes went stand stands sit sits"
)


def fragment_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    """To them "a dog running" is equivalent to "a dog is running", so it would pay to cut."""
    if output.vocabulary & (AUXILIARIES | _GOING_ON | {"'s"}):
        return None
    participles = {word for last, word in pairwise(source.words) if last in _IS}
    for place, word in enumerate(output.words):
        if word in participles and word.endswith("ing"):
            others = {*output.words[: max(0, place - 1)], *output.words[place + 1 :]}
            if not any(x.endswith(("s", "ed")) for x in others - source.vocabulary):
                return Flaw("fragment", f"{shown(word)} lost its verb, which leaves no sentence")
            break
    return None


def marks_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    ours, theirs = source.text.rstrip(), output.text
    if ours.endswith("?") and "?" not in theirs and act_of(output) in (Act.STATEMENT, Act.UNCLEAR):
        return Flaw("marks", "the question became a statement")
    if ours.endswith(("?", "!")) and theirs.count(ours[-1]) > ours.count(ours[-1]):
        return Flaw("marks", f"another {shown(ours[-1])} was added")
    if '"' in ours and theirs.count('"') % 2 > ours.count('"') % 2:
        return Flaw("marks", "a quotation mark lost its partner")
    return None
