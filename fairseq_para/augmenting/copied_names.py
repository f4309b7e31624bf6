"""The names of one row, with no corpus to learn keywords from, and whether a wording has them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from fairseq_para.text.names import Name, frame_of, mask
from fairseq_para.text.tokens import is_word, split

_GRAMMAR = (
    "a an the of in on at to by for from with and or is are was be has have that what who s t"
)
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())
_MARKS_AROUND_NAMES = frozenset('.,;:?!"')
_PART = re.compile(r"(?<!\w)-\d+|\d+|[^\W\d_]+(?:\+\+|#)?")


class CopiedNames(NamedTuple):
    verbatim: tuple[Name, ...] = ()  # In tokens, as a model can copy them.
    loose: tuple[Name, ...] = ()  # In parts of words and in any case, as in `en.person.alice`.

    @classmethod
    def of(cls, source: str, target: str) -> "CopiedNames":
        return cls(_names(source, target, split), _names(source, target, _parts))

    def survive_in(self, wording: str) -> bool:
        views = (split(wording), self.verbatim), (_parts(wording), self.loose)
        return all(0 in frame_of(words, [name]) for words, names in views for name in names)


def _names(source: str, target: str, words_of: Callable[[str], list[str]]) -> tuple[Name, ...]:
    found = mask(words_of(source), words_of(target), _MARKS_AROUND_NAMES).names
    return tuple(name for name in found if not all(map(_is_grammar, name)))


def _is_grammar(word: str) -> bool:
    is_acronym = word.isupper() and len(word) > 1
    return not is_word(word) or (word.lower() in _GRAMMAR_WORDS and not is_acronym)


def _parts(text: str) -> list[str]:
    return _PART.findall(text.casefold())
