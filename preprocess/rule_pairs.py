"""Makes labelled pairs from plain sentences by rules of grammar, so that they need no oracle."""

from collections.abc import Iterator, Sequence
from random import Random

from deletions import deletions
from reordering import Reordering
from spans import Parts, written

from fairseq_para.english.sentence import Sentence
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import EQUIVALENT, FORWARD
from fairseq_para.progress import counting

REORDERED_CUTS = 0.7  # The share of cuts that are also put in another order, where a rule can.


def rule_pairs(texts: Sequence[str], chance: Random) -> Iterator[Pair]:
    """An `equivalent` and a `forward` of each sentence, where the rules find one."""
    sentences = []
    with counting(len(texts), "sentence") as advance:
        for text in texts:
            # The parser reads some text respelled.
            if (sentence := Sentence(text)).text == text and sentence.root.is_verb:
                sentences.append(sentence)
            advance(1)
    reordering = Reordering(sentences)

    def one_of(sentence: Sentence, kinds: list[list[Parts]]) -> str:
        return written(sentence, chance.choice(chance.choice(kinds))) if kinds else ""

    for sentence in sentences:
        if same := one_of(sentence, reordering.kinds(sentence, chance)):
            yield Pair(sentence.text, same, EQUIVALENT)
        if less := one_of(sentence, deletions(sentence)):
            if same and chance.random() < REORDERED_CUTS:
                less = one_of(cut := Sentence(less), reordering.kinds(cut, chance)) or less
            yield Pair(sentence.text, less, FORWARD)
