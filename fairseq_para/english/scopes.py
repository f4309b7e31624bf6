"""The words that turn or block entailment, and the part of a sentence that each rules.

These are the monotonicity properties of natural logic (MacCartney and Manning, 2009).
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from fairseq_para.english.sentence import SUBJECTS, Sentence, Word, listed
from fairseq_para.english.verbs import is_timeless, times

UPWARD, DOWNWARD, UNCLEAR = 1, -1, 0  # So that nested polarities multiply.
NOT, GENERIC = "not", "a general statement"
_ASIDES = listed("but because due although though while whereas if unless ; —")
_ENDINGS = {"VBZ": "s", "VBD": "ed", "VBN": "ed", "VBG": "ing"}


class Operator(NamedTuple):
    kind: str  # Operators of one kind can stand for each other.
    own: list[Word]
    scope: set[int]
    polarity: int
    upward: str = ""  # What stands for it once the sentence is made upward.


def _rest(word: Word) -> set[int]:
    """What follows in its clause, up to an aside and less the clauses that are only joined on."""
    verb = word.clause()
    is_joined = any(x.word not in ("or", "nor") for x in verb.below("cc"))
    others = (x.phrase for x in verb.below("parataxis", *["conj"] * is_joined))
    return _after(word, verb).difference(*others)


def _after(word: Word, head: Word) -> set[int]:
    last = word
    while last.after.place in head.phrase and not _opens_aside(last.after):
        last = last.after
    return {*range(word.place + 1, last.place + 1)}


def _opens_aside(word: Word) -> bool:
    """The commas of "a big, red car" and "cats, dogs or birds" open none."""
    if word.text != ",":
        return word.word in _ASIDES
    is_inner = word.before.role == "amod" or word.head.role == "conj" or word.head.below("conj")
    return word.head.is_verb or not is_inner


def _noun(word: Word) -> Word:
    """The head of the noun phrase that it opens."""
    modifiers = ("det", "predet", "amod", "nummod", "quantmod", "advmod", "preconj", "compound")
    return next(x for x in word.upward() if x.role not in modifiers or x.head.is_verb)


def _phrase(word: Word) -> set[int]:
    return _after(word, _noun(word))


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


def _pronoun(word: Word) -> set[int]:
    return {word.place, *_phrase(word)}


def _subject(word: Word) -> set[int]:
    """Only as a subject does "any" mean "every", or "most" count anything."""
    is_first = not word.before.text.isalnum() or word.before.pos in ("CCONJ", "SCONJ")
    return _pronoun(word) if is_first and word.before.word not in ("if", "whether") else set()


def _complements(word: Word) -> set[int]:
    """What is refused, avoided or impossible."""
    holders = [word, word.head] if word.role == "acomp" else [word] * (word.role != "amod")
    roles = ["xcomp"] if word.lemma == "fail" else ["xcomp", "ccomp", "dobj", "nsubjpass", "csubj"]
    parts = [x for y in holders for x in y.children if x.role in roles or x.word == "from"]
    return {place for x in parts for place in x.phrase}


def _condition(word: Word) -> set[int]:
    """At an opening, its comma is surer than the parse."""
    last = word
    while last.after and last.after.text != ",":
        last = last.after
    places = {*word.clause().phrase} if word.clause().head or word.before else set()
    places |= {*range(last.place + 1)} if last.after and not word.before else set()
    return {x for x in places or word.clause().phrase if x > word.place}


_Scope = Callable[[Word], set[int]]  # Empty where the word is no operator after all.
# The kind, the polarity, the scope, and entries of the form `words=what stands for them`.
_TABLE: list[tuple[str, int, _Scope, str]] = [
    ("", UPWARD, _rest, "not only, not just, no matter, no doubt, a few, or not, as if, no less"),
    ("", UPWARD, _rest, "not less, no fewer, no later than, not later than, no earlier than"),
    (NOT, DOWNWARD, _rest, "not, never, no longer=still"),
    (NOT, DOWNWARD, _phrase, "without=with"),
    (NOT, DOWNWARD, _quantified, "no=some, none=some, nobody=somebody, nothing=something"),
    (NOT, DOWNWARD, _quantified, "no one=someone, no - one=someone, nowhere=somewhere"),
    (NOT, DOWNWARD, _quantified, "neither=either"),
    (NOT, DOWNWARD, lambda x: set() if x.before else _rest(x), "nor=also"),
    ("rarely", DOWNWARD, _rest, "rarely, seldom, hardly, scarcely, barely, hardly ever"),
    ("few", DOWNWARD, _quantified, "few=some, very few=some"),
    ("at most", DOWNWARD, _quantified, "at most=at least, no more than=at least"),
    ("at most", DOWNWARD, _quantified, "not more than=at least, fewer than=more than"),
    ("at most", DOWNWARD, _quantified, "less than=more than"),
    ("every", DOWNWARD, _restrictor, "every=some, each=some, all=some, all the=some"),
    ("every", DOWNWARD, _pronoun, "everyone=someone, everybody=somebody, everything=something"),
    ("every", DOWNWARD, _subject, "any=some, anyone=someone, anybody=somebody, anything=something"),
    ("if", DOWNWARD, _condition, "if=because, whenever=because, as long as=because"),
    ("refuse", DOWNWARD, _complements, "unable=able, impossible=possible, illegal=legal"),
    ("refuse", DOWNWARD, _complements, "refuse=want, fail=want, forbid=allow, prohibit=allow"),
    ("refuse", DOWNWARD, _complements, "ban=allow, deny=accept, doubt=accept, lack=own"),
    ("refuse", DOWNWARD, _complements, "avoid=accept, prevent=allow"),
    # "We go unless it rains" says both that we go if it is dry, and that rain would stop us.
    ("unless", UNCLEAR, _condition, "unless, only if, even if"),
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
        readings = _at(word) if word.place >= end else ()
        if not (operator := next((x for x in readings if x.scope or not x.kind), None)):
            continue
        end = word.place + len(operator.own)
        found += [operator] * bool(operator.kind)
        # A parser cannot tell whose phrase it is in "remove all files in the cache".
        after = sentence[max(operator.scope, default=-2) + 1]
        if operator.kind in ("every", "refuse") and after.role == "prep":
            is_time = _noun(word).role == "npadvmod"
            found += [Operator(word.word, [], {*after.phrase}, UNCLEAR)] * (not is_time)
    return found


def _at(word: Word) -> Iterator[Operator]:
    """The best reading first."""
    root = [*word.upward()][-1]
    if word.word == "if" and word.clause().role == "ccomp":
        yield Operator("whether", [word], _condition(word), UNCLEAR)
    is_when = word.word == "when" and word.after.pos != "AUX" and word.head.role != "ccomp"
    if is_when and "past" not in times(root) and root.tag != "VBD":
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
            yield Operator(kind, own, scope(last), polarity, upward)
    is_unique = word.tag in ("JJS", "RBS") or word.word in ("first", "only")
    if is_unique and _noun(word) is not word and word.before.word != "at":
        yield Operator("the most", [word], _phrase(word), UNCLEAR)
    is_bare = word.tag == "NNS" and not word.below("det", "nummod", "poss", "predet")
    if is_bare and word.role in SUBJECTS and word.head.is_verb and is_timeless(word.head):
        others = (x.phrase for x in word.below("cc", "conj"))
        yield Operator(GENERIC, [], {*word.phrase}.difference(*others), UNCLEAR)
    # The parser often finds no verb for "Dogs that are rabid bite".
    is_plural = not word.before and (word.tag == "NNS" or word.word.endswith("s"))
    if is_plural and word.after.word in ("that", "which", "who") and not root.is_verb:
        yield Operator(GENERIC, [], {*root.phrase}, UNCLEAR)


def _is_idle(word: Word) -> bool:
    """As in "no-fly", "No, thanks", "No 10", "the last few" and "..., isn't it?"."""
    after = word.after
    is_number = after.pos == "NUM" and not after.is_hyphenated() and after.text.isdecimal()
    return (
        word.is_hyphenated()
        or (word.word == "no" and (after.text in (",", ".") or is_number))
        or (word.word == "few" and bool(_noun(word).below("det", "poss")))
        or (word.word == "than" and after.pos in ("DET", "PRON") and after.word != "a")
        or (word.word == "not" and (word.before.before.text, after.after.text) == (",", "?"))
    )
