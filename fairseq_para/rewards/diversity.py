"""How far an output is from its source: inverse BLEU, and how much of it is reworded."""

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import BLEU

from fairseq_para.english.sentence import listed, parsed
from fairseq_para.entailment.checks.wording import words
from fairseq_para.entailment.pairs import Pair

_BLEU = BLEU(tokenize="none", effective_order=True)
_GRAMMAR = listed("a an the be do have there")
# A trivial edit earns something, or a model that can do no better would learn no relation.
_TRIVIAL, _ENOUGH_CHANGE = 0.3, 0.25


def diversity(pair: Pair) -> float:
    """1 − BLEU(Y, X), of the words alone: other capitals or more commas are no new wording."""
    source, output = (" ".join(words(text)) for text in pair[:2])
    return max(0.0, 1 - _BLEU.sentence_score(output, [source]).score / 100)


def rewording(pair: Pair) -> float:
    """Low if words were only dropped or only added, and 1 if enough were also moved or replaced."""
    short, long = sorted(map(_stems, pair[:2]), key=len)
    edits = Levenshtein.distance(short, long) - (len(long) - len(short))
    return _TRIVIAL + (1 - _TRIVIAL) * min(1, edits / max(1, len(long)) / _ENOUGH_CHANGE)


def _stems(text: str) -> list[str]:
    """Another tense or article is no other wording."""
    return [x.stem for x in parsed(text).words if x.pos != "PUNCT" and x.lemma not in _GRAMMAR]
