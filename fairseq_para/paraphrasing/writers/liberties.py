"""The liberties that a small model's draft may not take, though a true paraphrase could.

Such drafts are too often false in a way that the oracle does not see.
"""

from fairseq_para.english.roles import unrepeated
from fairseq_para.english.sentence import Word, parsed
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import EQUIVALENT, FORWARD, REVERSE

_MOST_NEW_WORDS = 1  # Of a `forward`, which may need one more general word.
_MODIFIERS = ("amod", "advmod", "nummod", "predet")


def takes_liberties(pair: Pair) -> bool:
    if pair.relation == EQUIVALENT:
        return False  # There these rules cost many answers, and made the rest no truer.
    source, output = parsed(pair.source), parsed(pair.target)
    lost = [x for x in source.content if not output.has(x)]
    new = [x for x in output.content if not source.has(x)]
    if (pair.relation == REVERSE and lost) or (pair.relation == FORWARD and new[_MOST_NEW_WORDS:]):
        return True
    ours, theirs = unrepeated(source), unrepeated(output)
    for old, same in ((ours[x], theirs[x]) for x in ours.keys() & theirs.keys()):
        if old.pos == same.pos == "NOUN" and "compound" not in (old.role, same.role):
            is_repointed = pair.relation == REVERSE and _determiner(old) != _determiner(same)
            if is_repointed or old.tag != same.tag:
                return True
        # It has left its word for another of the source's.
        if old.role in _MODIFIERS and old.head.stem != same.head.stem and output.has(old.head):
            return True
    return False


def _determiner(noun: Word) -> list[str]:
    return ["a" if x.word == "an" else x.word for x in noun.below("det")]
