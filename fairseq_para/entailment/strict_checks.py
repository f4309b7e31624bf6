"""Mistakes that pass both `checks` and an NLI model, and that would spoil training data.

They refuse many good paraphrases too, which `augment` can afford. The word lists are English.
"""

import re

from fairseq_para.entailment.checks import NEGATION, words
from fairseq_para.entailment.pairs import Pair
from fairseq_para.text.style import opens_question

_REVERSING = re.compile(
    r"\b(?:all|every\w*|each|any\w*|few|only|if|unless|whether|hardly|rarely|seldom|most"
    r"|\w{3,}est)\b",
    re.I,
)
_ASKING = {"who": "who", "whom": "who", "whose": "whose", "when": "when", "where": "where"}
_ASKING |= {"why": "why", "how": "how"}
_DEGREE = re.compile(r"most|least|best|worst|than|\w{3,}est")


def reverses_detail(text: str) -> bool:
    """True if more words may say less, as "nobody sings well" says less than "nobody sings"."""
    return bool(NEGATION.search(text) or _REVERSING.search(text))


def changes_request(pair: Pair) -> bool:
    """NLI models have read only statements, so to them a question or a command is one too."""
    source, output = words(pair.source), words(pair.target)
    if not (source and output):
        return False
    if opens_question(pair.source):
        asked = _ASKING.get(source[0])
        is_same_kind = not asked or asked in map(_ASKING.get, output)
        return not (opens_question(pair.target) and is_same_kind)
    # A command opens with its verb. Put later, that verb makes a statement.
    is_bare = not pair.source.endswith(".") and pair.source[0].islower()
    return (
        is_bare and output[0] != source[0] and source[0] in output and source[0] not in source[1:]
    )


def loses_degree(pair: Pair) -> bool:
    """As from "the cheapest hotels" to "the cheap hotels"."""
    source, output = (sum(bool(_DEGREE.fullmatch(x)) for x in words(text)) for text in pair[:2])
    return output < source
