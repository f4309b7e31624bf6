"""Finds two words that have taken each other's places, unless their order says nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator

from fairseq_para.english.lexicon import PERSONS, is_name
from fairseq_para.english.sentence import Sentence, Word, listed

_SYMMETRIC = listed("meet marry resemble border equal near beside next alongside opposite versus")
_CONVERSES = "borrow lend, borrow loan, buy sell, learn teach, receive send, give receive"
_SAME_ROLES = {"nsubjpass": "dobj", "attr": "nsubj", "poss": "of", "dative": "to"}


def swaps(first: Sentence, second: Sentence) -> Iterator[tuple[Word, Word]]:
    """The words around them tell it where the parser errs, and the parse where those differ."""
    ours, theirs = unrepeated(first), unrepeated(second)
    shared = [
        (ours[key], theirs[key])
        for key in ours
        if key in theirs and _slot(ours[key]) != _slot(theirs[key])
    ]
    ways: tuple[Callable[[Word], Hashable], ...] = (_neighbours, _slot, _role_of_a_name)
    for place_of in ways:
        moves = defaultdict[Hashable, list[Word]](list)
        for old, new in shared:
            if (move := (place_of(old), place_of(new)))[0] != move[1] and all(move):
                yield from ((x, old) for x in moves[move[::-1]] if not _are_alike(x, old))
                moves[move].append(old)


def converses(first: Sentence, second: Sentence) -> Iterator[tuple[Word, Word]]:
    """Verbs that see one deal from its two sides, and have the same subject."""
    for verbs in map(listed, _CONVERSES.split(",")):
        ours, theirs = ([x for x in side.words if x.lemma in verbs] for side in (first, second))
        for old, new in zip(ours, theirs, strict=False):
            subjects = [{x.stem for x in verb.below("nsubj")} for verb in (old, new)]
            if not (second.has(old) or first.has(new)) and subjects[0] == subjects[1]:
                yield old, new


def unrepeated(sentence: Sentence) -> dict[str, Word]:
    """Its content words and pronouns that it has only once."""
    words = [x for x in sentence.words if x.is_content or x.tag == "PRP"]
    keys = [min(PERSONS.at(x)[0], default=x.stem) for x in words]
    counts = Counter(keys)
    return {key: word for key, word in zip(keys, words, strict=True) if counts[key] == 1}


def _neighbours(word: Word) -> Hashable:
    stems = [x.stem * (x.pos not in ("DET", "PUNCT", "AUX")) for x in (word.before, word.after)]
    return (*stems,) if any(stems) else ()


def _slot(word: Word) -> tuple[str, str]:
    """Its role as in the active voice, and what it depends on."""
    while word.role in ("conj", "appos"):
        word = word.head
    role, head = _SAME_ROLES.get(word.role, word.role), word.head
    if role == "pobj":
        role, head = "nsubj" if head.role == "agent" else head.word, head.head
    return role, head.stem


def _role_of_a_name(word: Word) -> str:
    """Between two names, a synonym of the verb does not hide the swap."""
    role = _slot(word)[0]
    return role if role in ("from", "to") or (is_name(word) and role in ("nsubj", "dobj")) else ""


def _are_alike(first: Word, second: Word) -> bool:
    links = {x.lemma for word in (first, second) for x in (word.head, word.head.head)}
    is_mutual = bool(_SYMMETRIC & links) and "poss" not in (first.role, second.role)
    return is_mutual or _slot(first) == _slot(second)
