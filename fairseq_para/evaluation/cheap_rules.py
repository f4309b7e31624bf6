"""Cheap rules that need no model, to show what tricks earn."""

import re

from fairseq_para.entailment.relations import FORWARD, REVERSE

_ADDED_PHRASE = "in the morning"
_ARTICLE = re.compile(r"\b(?:(an?)|the)\b", re.IGNORECASE)
_PHRASE_START = re.compile(r" (?:in|on|at|with|and|into|near|from|to|of|for|by|over|through) ")


def cheap_paraphrase(source: str, relation: str) -> str:
    body, ending = re.split(r"(?=[.!?]*$)", source, maxsplit=1)
    if relation == FORWARD:
        return _cut_ending(body) + ending
    if relation == REVERSE:
        return f"{body} {_ADDED_PHRASE}{ending}"
    return _ARTICLE.sub(_other_article, source, count=1)


def _cut_ending(text: str) -> str:
    """Drops the last phrase that a preposition or "and" begins, or else the last word."""
    starts = [found.start() for found in _PHRASE_START.finditer(text)]
    return text[: starts[-1]].rstrip(",") if starts else text.rsplit(" ", 1)[0]


def _other_article(found: re.Match[str]) -> str:
    other = "the" if found[1] else "a"
    return other.capitalize() if found[0][0].isupper() else other
