"""Pushes a small model's drafts towards copying their source, or away from it.

Asked for the same meaning, such a model copies. Asked for more detail, it rewords and loses some.
Pushed only to change words, it changes the meaning, so some drafts must change the order too.
"""

from collections.abc import Callable, Container, Sequence
from itertools import accumulate
from random import Random

from fairseq_para.english.acts import is_request
from fairseq_para.english.lexicon import frequency
from fairseq_para.english.sentence import Word, listed, parsed
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import EQUIVALENT, FORWARD, REVERSE
from fairseq_para.text.style import with_opening_capital

RUN = 2  # Tokens of the source that a draft has just written. Short runs are set phrases.
# In nats, for going on with the source. A sentence's drafts take them in turn, so that the
# ranking can choose the most faithful draft that changes enough.
_COPY_BIASES: dict[str, Sequence[float]] = {
    EQUIVALENT: (-1, -1.5, -2, -3),
    FORWARD: (0, -0.5, -1, -1.5),
    REVERSE: (3,),
}
_NEVER, _KEEPING = -100, 2
_UNCOMMON = 4.5  # A frequency, about that of "angle".
_FRONTED = listed("after at before despite during for in on since throughout until within")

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
        # Left alone it only appends. With a noun barred once, it puts a detail in that place,
        # but often loses a word, so every other draft may append.
        by_place[len(source) - 1] += bias
        if (nouns := _nouns(pieces)) and draft % 2 == 0:
            by_place[chance.choice(nouns)] = _NEVER
        else:
            del by_place[len(source) - 1]
    if relation == EQUIVALENT:
        by_place |= dict.fromkeys(_terms(pieces), _KEEPING)
    by_place |= {x: _KEEPING for x in words if pieces[x].strip() in kept}
    biases: Biases = {}
    for place, bias in by_place.items():
        biases.setdefault(tuple(source[max(0, place - RUN) : place]), {})[source[place]] = bias
    return biases


def openings(request: Pair) -> list[str]:
    """Parts of the source with which an equivalent can begin, so that its order must change."""
    sentence = parsed(request.source)
    root, found = sentence.root, []
    is_plain = sentence.text == request.source and "`" not in sentence.text
    if request.relation != EQUIVALENT or not (is_plain and root.is_verb):
        return []
    parts = [x for x in root.below("prep") if x.word in _FRONTED] + root.below("advcl")
    if not is_request(sentence):
        parts += root.below("npadvmod")
        if all(x.pos != "PRON" for x in root.below("nsubj", "dobj")):
            parts += root.below("dobj")  # For the passive.
    parts = [x for x in parts if x.place > root.place]
    for part in sorted(parts, key=lambda x: -len(x.phrase)):
        text = sentence.written(sentence[part.phrase[0]], sentence[part.phrase[-1]])
        found.append(with_opening_capital(text, like="A"))
    return found


def _nouns(pieces: Sequence[str]) -> list[int]:
    return _places(pieces, lambda x: x.pos == "NOUN" and x.role != "compound")


def _terms(pieces: Sequence[str]) -> list[int]:
    """Uncommon nouns and their adjectives, which seldom have an exact synonym."""
    return _places(
        pieces, lambda x: (x.pos == "NOUN" or x.role == "amod") and frequency(x.lemma) < _UNCOMMON
    )


def _places(pieces: Sequence[str], is_wanted: Callable[[Word], bool]) -> list[int]:
    """The pieces with which such words begin."""
    if (sentence := parsed(text := "".join(pieces))).text != text.replace("’", "'"):
        return []  # The parser read another spelling, so its offsets are not these.
    starts = {x.start - 1 for x in sentence.words if is_wanted(x)}
    offsets = zip(pieces, accumulate(map(len, pieces), initial=0), strict=False)
    return [
        x for x, (piece, at) in enumerate(offsets) if at in starts and _opens_a_plain_word(piece)
    ]


def _opens_a_plain_word(piece: str) -> bool:
    return piece.startswith(" ") and piece[1:].isalpha() and piece.islower()
