"""The target tokens that are not copied. Each says on which sides it touches its neighbours.

`·(·` has a space on both sides, as in `f ( x )`, and `￭(￭` has none, as in `f(x)`. A copied token
has no such edges, so the two kinds never meet in a vocabulary.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from fairseq_para.files.lines import from_line, to_line
from fairseq_para.text.tokens import is_word, pieces

_EDGES = "·￭"


class Literal(NamedTuple):
    text: str
    touches_left: bool
    touches_right: bool

    def token(self) -> str:
        # A tab would be taken for the joint of a phrase.
        return _EDGES[self.touches_left] + to_line(self.text) + _EDGES[self.touches_right]


@lru_cache(2**17)
def as_literal(token: str) -> Literal | None:
    if len(token) < 2 or token[0] not in _EDGES or token[-1] not in _EDGES:
        return None
    return Literal(from_line(token[1:-1]), token[0] == _EDGES[1], token[-1] == _EDGES[1])


def shown(token: str) -> str:
    """For a person to read, without its edges."""
    return literal.text if (literal := as_literal(token)) else token.strip()


JOINT = Literal("", True, True).token()  # Between two copies that touch.


@lru_cache(2**10)  # Many rows differ only in their values.
def literals_of(text: str, blank: str) -> list[str]:
    """Each `blank` stays as it is. Marks say where they touch a word, so that the word has one
    token wherever it stands. One space is implied between tokens that do not say otherwise."""
    found, tokens = pieces(text), list[str]()
    kept = ["" if x == " " and 0 < n < len(found) - 1 else x for n, x in enumerate(found)]
    for before, piece, after in zip(["", *kept], kept, [*kept[1:], ""], strict=False):
        if piece == blank:
            tokens += [JOINT, blank] if before == blank else [blank]
        elif is_word(piece):
            tokens.append(
                Literal(piece, before == blank or is_word(before), after == blank).token()
            )
        elif piece:
            tokens.append(Literal(piece, bool(before), bool(after)).token())
    return tokens


def spaced(tokens: Iterable[str]) -> list[str]:
    """The text of each token, with the space before it."""
    texts, touches = [], True
    for token in tokens:
        text, touches_left, touches_right = as_literal(token) or (token, False, False)
        texts.append(text if touches or touches_left else f" {text}")
        touches = touches_right
    return texts
