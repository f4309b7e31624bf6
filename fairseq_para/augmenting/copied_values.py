"""What a target copies from its source, and whether a new wording still has it."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fairseq_para.text.tokens import is_word, split
from fairseq_para.values.alignment import Words, align_tokens, learn_keywords, occurrences

_GRAMMAR = (
    "a an the of in on at to by for from with and or is are was be has have that what who s t"
)
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())
_MARKS_AROUND_VALUES = frozenset('.,;:?!"')
_PART = re.compile(r"(?<!\w)-\d+|\d+|[^\W\d_]+(?:\+\+|#)?")


class Keywords(NamedTuple):
    """Words that targets write of themselves, and so need not survive. A lone row shows none."""

    verbatim: frozenset[str] = frozenset()
    loose: frozenset[str] = frozenset()

    @classmethod
    def of(cls, pairs: Sequence[tuple[str, str]]) -> "Keywords":
        return cls(_keywords(pairs, split), _keywords(pairs, _parts))


_NO_KEYWORDS = Keywords()


class CopiedValues(NamedTuple):
    verbatim: tuple[Words, ...] = ()  # In tokens, as a model can copy them.
    loose: tuple[Words, ...] = ()  # In parts of words and in any case, as in `en.person.alice`.

    @classmethod
    def of(cls, source: str, target: str, keywords: Keywords = _NO_KEYWORDS) -> "CopiedValues":
        return cls(
            _values(split(source), split(target), keywords.verbatim),
            _values(_parts(source), _parts(target), keywords.loose),
        )

    @classmethod
    def exactly(cls, texts: Iterable[str]) -> "CopiedValues":
        return cls(tuple(filter(None, (tuple(split(text)) for text in texts))))

    def words(self) -> frozenset[str]:
        return frozenset(word for value in (*self.verbatim, *self.loose) for word in value)

    def survive_in(self, wording: str) -> bool:
        views = (split(wording), self.verbatim), (_parts(wording), self.loose)
        return all(any(occurrences(value, words)) for words, values in views for value in values)


def _keywords(
    pairs: Sequence[tuple[str, str]], words_of: Callable[[str], list[str]]
) -> frozenset[str]:
    rows = [(words_of(source), words_of(target)) for source, target in pairs]
    return frozenset(filter(is_word, learn_keywords(rows)))


def _values(source: list[str], target: list[str], keywords: frozenset[str]) -> tuple[Words, ...]:
    found = dict.fromkeys(align_tokens(source, target, _MARKS_AROUND_VALUES | keywords).values())
    return tuple(value for value in found if not all(map(_is_grammar, value)))


def _is_grammar(word: str) -> bool:
    is_acronym = word.isupper() and len(word) > 1
    return not is_word(word) or (word.lower() in _GRAMMAR_WORDS and not is_acronym)


def _parts(text: str) -> list[str]:
    return _PART.findall(text.casefold())
