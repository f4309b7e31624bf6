"""The target tokens that are not copied. Each says on which sides it touches its neighbours.

`·(·` has a space on both sides, as in `f ( x )`, and `￭(￭` has none, as in `f(x)`. A copied token
has no such edges, so the two kinds never meet in a vocabulary.
"""

from functools import lru_cache
from typing import NamedTuple

from fairseq_para.files.lines import from_line, to_line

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
