"""A parsed text. Tags are the Penn Treebank's, and roles are spaCy's dependency labels."""

from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from snowballstemmer import stemmer

from fairseq_para.english.parser import parser
from fairseq_para.english.spelling import respelled

MAX_CHARACTERS = 5_000  # Far more than an oracle reads.
SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
NOUNS = ("NOUN", "PROPN")
_stem = lru_cache(2**14)(stemmer("english").stemWord)


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(eq=False)
class Word:
    place: int = -1
    text: str = ""
    start: int = 0
    word: str = ""  # In lower case, with contractions spelled out.
    lemma: str = ""
    tag: str = ""
    pos: str = ""
    role: str = ""
    phrase: range = range(0)  # The places of the word and of all that depends on it.
    children: list["Word"] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        self.head = self.before = self.after = self
        self.end, self.stem = self.start + len(self.text), _stem(self.lemma.rstrip("."))
        self.is_verb = self.pos in ("VERB", "AUX") and self.role not in ("amod", "aux", "auxpass")
        is_open = self.pos in (*NOUNS, "VERB", "ADJ", "ADV", "NUM", "X")
        self.is_content = is_open and self.lemma not in ("be", "have", "do", "")

    def __bool__(self) -> bool:
        return bool(self.text)

    def below(self, *roles: str) -> list["Word"]:
        return [child for child in self.children if child.role in roles]

    def upward(self) -> Iterator["Word"]:
        word = self
        while word:
            yield word
            word = word.head

    def clause(self) -> "Word":
        """The nearest verb at or above it, or else the root."""
        return next(x for x in self.upward() if x.is_verb or not x.head)

    def runs(self) -> list[list["Word"]]:
        """The three words that it begins, then the two, and then itself."""
        words = [x for x in (self, self.after, self.after.after) if x]
        return [words[:size] for size in range(len(words), 0, -1)]

    def is_hyphenated(self) -> bool:
        """As "no" is in "no-fly"."""
        return self.after.text == "-" and self.after.start == self.end


NOTHING = Word()  # Beyond either end, and above the root.


class Mark(NamedTuple):
    """Words that say one thing. Two marks agree if they share a sense."""

    senses: Set[Hashable]
    text: str
    # If not, it may come and go, but not turn into another. Without a text it only stands in.
    is_firm: bool = True
    hosts: Sequence[Word] | None = ()  # It is a detail if these go with it, and never if None.


class Sentence:
    def __init__(self, text: str) -> None:
        doc = parser()(text := respelled(text[:MAX_CHARACTERS]))
        self.text, self.words = text, list[Word]()
        for x in doc:
            phrase = range(x.left_edge.i, x.right_edge.i + 1)
            grammar = x.norm_.lower(), x.lemma_.lower(), x.tag_, x.pos_, x.dep_
            self.words.append(Word(x.i, x.text, x.idx, *grammar, phrase))
        for word, x in zip(self.words, doc, strict=True):
            word.before, word.after = self[x.i - 1], self[x.i + 1]
            word.head = self[x.head.i if x.head != x else -1]
            word.children = [self[child.i] for child in x.children]
        self.root = next((x for x in self.words if not x.head and x.pos != "INTJ"), self[0])
        self.content = [word for word in self.words if word.is_content]

    def __getitem__(self, place: int) -> Word:
        return self.words[place] if 0 <= place < len(self.words) else NOTHING

    @cached_property
    def forms(self) -> frozenset[str]:
        return frozenset(form for x in self.words for form in (x.word, x.lemma, x.stem))

    def has(self, word: Word) -> bool:
        """In any inflection or derivation."""
        return word.stem in self.forms or word.word in self.forms

    def written(self, first: Word, last: Word) -> str:
        return self.text[min(first.start, last.start) : max(first.end, last.end)]

    def side_clause(self, word: Word) -> list[Word] | None:
        """The content of its clause, unless that is the main one."""
        if (verb := word.clause()) is self.root:
            return None
        return [self[x] for x in verb.phrase if self[x].is_content and self[x].clause() is verb]


parsed = lru_cache(2**9)(Sentence)


class Phrases:
    def __init__(self, **groups: str) -> None:
        """Commas part the phrases of a group, and underscores the senses in its name."""
        entries = ((x, key) for key, group in groups.items() for x in group.split(","))
        self._senses = {(*x.split(),): frozenset(key.split("_")) for x, key in entries}

    def at(self, word: Word) -> tuple[frozenset[str], Word]:
        """The senses and the last word of the longest that starts there, in any inflection."""
        for run in word.runs():
            for key in ((*(x.word for x in run),), (*(x.lemma for x in run),)):
                if key in self._senses:
                    return self._senses[key], run[-1]
        return frozenset(), word
