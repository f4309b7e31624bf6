"""The words that turn or block entailment, and the part of a sentence that each rules.

These are the monotonicity properties of natural logic (MacCartney and Manning, 2009).
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from fairseq_para.english.sentence import SUBJECTS, Sentence, Word, listed
from fairseq_para.english.verbs import is_timeless

UPWARD, DOWNWARD, UNCLEAR = 1, -1, 0  # So that nested polarities multiply.
NOT, GENERIC = "not", "a general statement"
_ASIDES = listed("because although though while whereas so since if unless")
_ENDINGS = {"VBZ": "s", "VBD": "ed", "VBN": "ed", "VBG": "ing"}


class Operator(NamedTuple):
    kind: str  # Operators of one kind can stand for each other.
    own: list[Word]
    scope: set[int]
    polarity: int
    upward: str = ""  # What stands for it once the sentence is made upward.


def _rest(word: Word, verb: Word | None = None) -> set[int]:
    """What follows in its clause, less the clauses that are only joined to that."""
    verb = verb or word.clause()
    places = {x for x in verb.phrase if x > word.place}
    joined = [x for x in verb.below("cc") if x.word not in ("or", "nor")]
    for child in verb.children:
        is_aside = any(x.word in _ASIDES for x in child.below("mark"))
        if is_aside or child.role == "parataxis" or (child.role == "conj" and joined):
            places -= {*child.phrase} if word.place not in child.phrase else set()
    return places


def _noun(word: Word) -> Word:
    """The head of the noun phrase that it opens."""
    modifiers = ("det", "predet", "amod", "nummod", "quantmod", "advmod", "preconj", "compound")
    return next(x for x in word.upward() if x.role not in modifiers or x.head.is_verb)


def _phrase(word: Word) -> set[int]:
    return {x for x in _noun(word).phrase if x > word.place}


def _quantified(word: Word) -> set[int]:
    """As an object it rules its verb too: who ate no fruit devoured none."""
    noun, verb = _noun(word), word.clause()
    if noun.head.word == "with" or (noun.role == "pobj" and noun.head.head is not verb):
        return _phrase(word)
    return _rest(word) | {verb.place}


def _restrictor(word: Word) -> set[int]:
    """Not in "they all went", "at all" or "each other"."""
    is_floating = word.role in ("advmod", "appos") or _noun(word).place < word.place
    return set() if is_floating or word.after.word == "other" else _phrase(word)


def _subject(word: Word) -> set[int]:
    """Only as a subject does "any" mean "every", or "most" count anything."""
    is_first = not word.before.text.isalnum() or word.before.pos in ("CCONJ", "SCONJ")
    return _phrase(word) if is_first and word.before.word not in ("if", "whether") else set()


def _complements(word: Word) -> set[int]:
    is_verbal = word.is_verb or word.pos == "ADJ" or not word.before
    denied = {x for child in word.below("nsubjpass", "csubj") for x in child.phrase}
    return _rest(word, word if word.is_verb else None) | denied if is_verbal else set()


def _condition(word: Word) -> set[int]:
    return {x for x in word.clause().phrase if x > word.place}


_Scope = Callable[[Word], set[int]]  # Empty where the word is no operator after all.
# The kind, the polarity, the scope, and entries of the form `words=what stands for them`.
_TABLE: list[tuple[str, int, _Scope, str]] = [
    (
        "",
        UPWARD,
        _rest,
        "not only, not just, no matter, no doubt, a few, or not, no less, not less",
    ),
    ("", UPWARD, _rest, "no fewer, no later than, not later than, no earlier than, as if, even if"),
    (NOT, DOWNWARD, _rest, "not, never, no longer=still"),
    (NOT, DOWNWARD, _phrase, "without=with"),
    (NOT, DOWNWARD, _quantified, "no=some, none=some, nobody=somebody, nothing=something"),
    (NOT, DOWNWARD, _quantified, "no one=someone, no - one=someone, nowhere=somewhere"),
    (NOT, DOWNWARD, _quantified, "neither=either"),
    ("rarely", DOWNWARD, _rest, "rarely, seldom, hardly, scarcely, barely, hardly ever"),
    ("few", DOWNWARD, _quantified, "few=some, very few=some"),
    ("at most", DOWNWARD, _quantified, "at most=at least, no more than=at least"),
    ("at most", DOWNWARD, _quantified, "not more than=at least, fewer than=more than"),
    ("at most", DOWNWARD, _quantified, "less than=more than"),
    ("every", DOWNWARD, _restrictor, "every=some, each=some, all=some, all the=some"),
    ("every", DOWNWARD, _phrase, "everyone=someone, everybody=somebody, everything=something"),
    ("every", DOWNWARD, _subject, "any=some, anyone=someone, anybody=somebody, anything=something"),
    ("if", DOWNWARD, _condition, "if=because, whenever=because, as long as=because"),
    ("refuse", DOWNWARD, _complements, "unable=able, impossible=possible, illegal=legal"),
    ("refuse", DOWNWARD, _complements, "refuse=want, fail=want, forbid=allow, prohibit=allow"),
    ("refuse", DOWNWARD, _complements, "ban=allow, deny=accept, doubt=accept, lack=own"),
    ("refuse", DOWNWARD, _complements, "avoid=accept, prevent=allow"),
    # "We go unless it rains" says both that we go if it is dry, and that rain would stop us.
    ("unless", UNCLEAR, _condition, "unless"),
    ("whether", UNCLEAR, _condition, "whether"),
    ("exactly", UNCLEAR, lambda x: {*x.clause().phrase}, "exactly"),
    ("most", UNCLEAR, _subject, "most"),
    ("only", UNCLEAR, lambda x: _rest(x) if _subject(x) else set(), "only"),
    ("too", UNCLEAR, lambda x: _rest(x) if x.after.after.word == "to" else set(), "too"),
]
_ENTRIES = {
    (*words.split(),): (kind, polarity, scope, upward)
    for kind, polarity, scope, entries in _TABLE
    for words, _, upward in (entry.partition("=") for entry in entries.split(","))
}


@lru_cache(2**9)
def operators(sentence: Sentence) -> list[Operator]:
    found, end = list[Operator](), 0
    for word in sentence.words:
        for operator in _at(word) if word.place >= end else ():
            end = word.place + len(operator.own)
            found += [operator] if operator.kind and operator.scope else []
            break
    return found


def _at(word: Word) -> Iterator[Operator]:
    """The best reading first."""
    if word.word == "if" and word.clause().role == "ccomp":
        yield Operator("whether", [word], _condition(word), UNCLEAR)
    if word.word == "when" and word.head.role == "advcl" and is_timeless(word.head):
        yield Operator("if", [word], _condition(word), DOWNWARD, "because")
    for own in word.runs():
        is_verb = own == [word] and word.tag in _ENDINGS
        entry = _ENTRIES.get((word.lemma,) if is_verb else (*(x.word for x in own),))
        if entry and not _is_idle(own[-1]):
            kind, polarity, scope, upward = entry
            upward += _ENDINGS[word.tag] if is_verb and upward else ""
            if kind == "every" and not _noun(word).head:
                polarity = UNCLEAR  # The parser found no verb, so the subject could end anywhere.
            last = word if own[-1].word == "the" else own[-1]
            yield Operator(kind, own, scope(last) - {x.place for x in own}, polarity, upward)
    is_unique = word.tag in ("JJS", "RBS") or word.word in ("first", "only")
    if is_unique and _noun(word) is not word and word.before.word != "at":
        yield Operator("the most", [word], _phrase(word), UNCLEAR)
    is_bare = word.tag == "NNS" and not word.below("det", "nummod", "poss", "predet")
    if is_bare and word.role in SUBJECTS and word.head.is_verb and is_timeless(word.head):
        yield Operator(GENERIC, [], {*word.phrase}, UNCLEAR)
    # The parser often finds no verb for "Dogs that are rabid bite".
    root = [*word.upward()][-1]
    if not word.before and word.after.word in ("that", "which", "who") and not root.is_verb:
        yield Operator(GENERIC, [], {*root.phrase}, UNCLEAR)


def _is_idle(word: Word) -> bool:
    """As in "no-fly", "No, thanks", "No 10", "the last few" and "..., isn't it?"."""
    after = word.after
    is_number = after.pos == "NUM" and not after.is_hyphenated() and after.text.isdecimal()
    return (
        word.is_hyphenated()
        or (word.word == "no" and (after.pos == "PUNCT" or is_number))
        or (word.word == "few" and bool(_noun(word).below("det", "poss")))
        or (word.word == "than" and after.pos in ("DET", "PRON") and after.word != "a")
        or (word.word == "not" and (word.before.before.text, after.after.text) == (",", "?"))
    )
