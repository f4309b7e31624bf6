"""What one target copies from its source, and whether a new wording still offers it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_GRAMMAR = (
    "a an the of in on at to by for from with and or is are was be has have that what who s t"
)
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())
_PART = re.compile(r"(?<!\w)-\d+|\d+|[^\W\d_]+(?:\+\+|#)?")


class Span(NamedTuple):
    text: str
    is_verbatim: bool  # Both sides have these very words, so a model can copy them.

    def survives_in(self, wording: str) -> bool:
        if self.is_verbatim:
            return _holds(wording, self.text)
        return _holds(_parts(wording), _parts(self.text))


def copied_spans(source: str, target: str) -> tuple[Span, ...]:
    """The longest runs of source words that the target holds, even as in `en.person.alice`."""
    words, parts, spans, start = source.split(), _parts(target), [], 0
    while start < len(words):
        end = start
        while end < len(words) and _is_copied(words[start : end + 1], parts):
            end += 1
        run = words[start:end]
        while run and not _parts(run[-1]):
            run.pop()
        if not all(map(_is_grammar, run)):
            text = " ".join(run)
            spans.append(Span(text, _holds(target, text) and text[-1] not in ".,;:?!"))
        if not run:  # Part of a word may be copied, as of "Alice's" or "10am".
            found = (x for x in _PART.findall(words[start]) if _holds(parts, x.casefold()))
            spans += [Span(part, False) for part in found if not _is_grammar(part)]
        start = max(end, start + 1)
    return tuple(dict.fromkeys(spans))


def _is_grammar(word: str) -> bool:
    return word.lower() in _GRAMMAR_WORDS and not (word.isupper() and len(word) > 1)


def _is_copied(run: Sequence[str], target_parts: str) -> bool:
    return bool(_parts(run[0])) and _holds(target_parts, _parts(" ".join(run)))


def _parts(text: str) -> str:
    return " ".join(_PART.findall(text.casefold()))


def _holds(text: str, words: str) -> bool:
    return f" {words} " in f" {text} "
