"""The relation of a paraphrase Y to its source X, from NLI in both directions."""

from fairseq_para.errors import InputError, quoted

ENTAILMENT, NEUTRAL, CONTRADICTION = CLASSES = ("entailment", "neutral", "contradiction")
EQUIVALENT, FORWARD, REVERSE = PARAPHRASE_RELATIONS = ("equivalent", "forward", "reverse")
INVALID = "invalid"
NON_ENTAILMENT = "non-entailment"  # HANS does not tell neutral from contradiction.

# The classes of X → Y and of Y → X.
DIRECTIONS = {
    EQUIVALENT: (ENTAILMENT, ENTAILMENT),
    FORWARD: (ENTAILMENT, NEUTRAL),
    REVERSE: (NEUTRAL, ENTAILMENT),
    CONTRADICTION: (CONTRADICTION, CONTRADICTION),
    NEUTRAL: (NEUTRAL, NEUTRAL),
}
RELATIONS = (*DIRECTIONS, INVALID)
_BY_DIRECTIONS = {classes: relation for relation, classes in DIRECTIONS.items()}


def relation_of(ahead: str, back: str) -> str:
    return _BY_DIRECTIONS.get((ahead, back), INVALID)


def turned(relation: str) -> str:
    """The relation of X to Y."""
    return {FORWARD: REVERSE, REVERSE: FORWARD}.get(relation, relation)


def parse_relation(text: str, place: str, allowed: tuple[str, ...] = PARAPHRASE_RELATIONS) -> str:
    relation = text.strip().lower()
    if relation not in allowed:
        raise InputError(f"{place}: the relation {quoted(text)} is not one of {', '.join(allowed)}")
    return relation
