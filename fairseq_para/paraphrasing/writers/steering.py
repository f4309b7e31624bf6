"""Pushes a small model's drafts towards copying their source, or away from it.

Asked for the same meaning, such a model copies. Asked for more detail, it rewords and loses some.
"""

from collections.abc import Container, Sequence
from itertools import accumulate
from random import Random

from fairseq_para.english.sentence import parsed
from fairseq_para.entailment.relations import EQUIVALENT, FORWARD, REVERSE

RUN = 2  # Tokens of the source that a draft has just written. Short runs are set phrases.
# In nats, for going on with the source. A sentence's drafts take them in turn, so that the
# ranking can choose the most faithful draft that changes enough.
_COPY_BIASES: dict[str, Sequence[float]] = {
    EQUIVALENT: (-1, -1.5, -2, -3),
    FORWARD: (0, -0.5, -1, -1.5),
    REVERSE: (3,),
}
_NEVER, _KEEPING = -100, 2
_INSERTING_DRAFTS = 4  # After these, every other draft may append.

Biases = dict[tuple[int, ...], dict[int, float]]  # For each run, of the tokens that may follow.


def copy_biases(
    relation: str,
    source: Sequence[int],
    pieces: Sequence[str],
    draft: int,
    chance: Random,
    kept: Container[str] = (),
) -> Biases:
    """`pieces` is the text of each token. Names, numbers and `kept` words are not held back."""
    words = [x for x in range(RUN, len(source)) if _opens_a_plain_word(pieces[x])]
    bias = _COPY_BIASES[relation][draft % len(_COPY_BIASES[relation])]
    by_place = dict.fromkeys(range(len(source)) if bias > 0 else words, bias)
    if relation == REVERSE and by_place:
        # Left alone it only appends. With a noun barred once, it puts a detail in that place.
        by_place[len(source) - 1] += bias
        if (nouns := _nouns(pieces)) and (draft < _INSERTING_DRAFTS or draft % 2):
            by_place[chance.choice(nouns)] = _NEVER
        else:
            del by_place[len(source) - 1]
    by_place |= {x: _KEEPING for x in words if pieces[x].strip() in kept}
    biases: Biases = {}
    for place, bias in by_place.items():
        biases.setdefault(tuple(source[max(0, place - RUN) : place]), {})[source[place]] = bias
    return biases


def _nouns(pieces: Sequence[str]) -> list[int]:
    """Where each noun that heads a phrase begins."""
    words = parsed("".join(pieces)).words
    starts = {x.start - 1 for x in words if x.pos == "NOUN" and x.role != "compound"}
    offsets = accumulate(map(len, pieces), initial=0)
    return [x for x, at in enumerate(offsets) if at in starts and _opens_a_plain_word(pieces[x])]


def _opens_a_plain_word(piece: str) -> bool:
    return piece.startswith(" ") and piece[1:].isalpha() and piece.islower()
