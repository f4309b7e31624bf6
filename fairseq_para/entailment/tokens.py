"""Splits text into words, numbers and marks, and spells contractions out."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from fairseq_para.entailment.english import ASKING, SUBJECTS, listed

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
_UNMARKED = listed(
    """aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt mustnt shouldnt wasnt
    werent wont wouldnt"""
)


class Token(NamedTuple):
    word: str  # In lower case.
    start: int
    end: int
    value: Fraction | str | None = None  # Of a number. Text, if it is no amount, as 9:15 is not.


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def tokenise(text: str) -> Iterator[Token]:
    """The words of a contraction all have its span."""
    for found in _TOKEN.finditer(text):
        word = found[0].casefold().replace("’", "'")
        for part in _spelled_out(word) if word[0].isalpha() else [word]:
            yield Token(part, *found.span())


def with_compounds(tokens: Iterable[Token]) -> list[Token]:
    """Joins words at their hyphens, so that "no-fly" and "all-star" hold no "no" or "all"."""
    joined: list[Token] = []
    for token in tokens:
        if len(joined) > 1 and joined[-1].word == "-":
            head, hyphen = joined[-2:]
            is_tight = (head.end, hyphen.end) == (hyphen.start, token.start)
            if is_tight and head.word[0].isalnum() and token.word[0].isalnum():
                joined[-2:] = [Token(f"{head.word}-{token.word}", head.start, token.end)]
                continue
        joined.append(token)
    return joined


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
