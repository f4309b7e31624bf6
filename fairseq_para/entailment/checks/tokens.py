"""Splits text into words, numbers and marks, and spells contractions out."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from fairseq_para.entailment.checks.english import ASKING, SUBJECTS, listed

_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|[^\W\d_]+(?:['’]t\b)?")
_TOKEN = re.compile(
    r"""(?:(?<![\w%)-])[-−])?(?:(?<![\w.])\.)?\d+(?:[.,:/]\d+)*(?:(?:st|nd|rd|th|['’]?s)\b)?
    | (?:[a-z]\.){1,5}[a-z]\b\.?  # U.S. and p.m.
    | (?:mrs?|ms|dr|prof|st|mt|vs|approx|jan|feb|aug|sept?|oct|nov|dec)\.
    | [^\W\d_][^\W_]*(?:\ ?['’](?:t|s|m|d|re|ve|ll)\b|['’][^\W\d_]+){0,2}(?:\ n['’]t\b)?
    | \S""",
    re.I | re.X,
)
_CONTRACTION = re.compile(r"(.+?) ?(n't|'s|'m|'d|'re|'ve|'ll)")
_ENDINGS = {"n't": "not", "'m": "am", "'d": "would", "'re": "are", "'ve": "have", "'ll": "will"}
_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_NEVER_OWNERS = SUBJECTS | ASKING | listed("that here")
_UNMARKED = listed("dont doesnt didnt isnt arent wasnt werent cant couldnt shouldnt wouldnt havent")


class Token(NamedTuple):
    word: str  # In lower case.
    start: int
    end: int
    value: Fraction | str | None = None  # Of a number. Text, if it is no amount, as 9:15 is not.


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def tokenise(text: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        word = found[0].casefold().replace("’", "'")
        for part in _spelled_out(word) if word[0].isalpha() else [word]:
            yield Token(part, *found.span())


def _spelled_out(word: str) -> list[str]:
    if word == "cannot":
        return ["can", "not"]
    if word in _UNMARKED:
        word = word[:-1] + "'t"
    if "'" not in word or not (found := _CONTRACTION.fullmatch(word)):
        return [word.replace(".", "")]
    head, ending = found.groups()
    if ending == "'s":
        return [head, "us" if head == "let" else "is" if head in _NEVER_OWNERS else ending]
    return [*_spelled_out(_CLIPPED.get(head, head) if ending == "n't" else head), _ENDINGS[ending]]
