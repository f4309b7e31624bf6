"""The one rule that splits sources and targets, so that a value has the same tokens in both.

It follows Unicode's word boundaries, but also splits at apostrophes, commas and colons and after a
leading number, where values often end: `Alice's`, `f(1,2)`, `5mg`. Stored models depend on it.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

# Scripts in which a value need not end at a space. Each character is a token.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=Complex_Context}ーｰ"
# ▁ and @@ mark the pieces of text that a user has already split into subwords.
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_▁]--[{UNSPACED}ʼ]]"
_WORD = rf"\d++(?:\.\d++)*+(?=\p{{L}})|{_LETTER}++(?:[.\p{{Cf}}]{_LETTER}++)*+(?:@@)?"
_GAP = r"[\s\x1c-\x1f\p{Cf}]+"
PIECE = regex.compile(rf"{_WORD}|{_GAP}|\.{{2,}}|-{{2,}}|\X", regex.V1)
# Numbers that the rule would cut: `1,000`, `-5`, `.99`. Only in a source, since `f(1,200)` is two.
NUMERAL = regex.compile(
    r"(?<![\w.,)\]\p{Dash}])(?=[-−–.]|[0-9]{1,3},[0-9])[-−–]?"
    r"(?:(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?![.,]?[0-9])"
)
_SOURCE_PIECE = regex.compile(rf"{NUMERAL.pattern}|{PIECE.pattern}", regex.V1)
_WHOLE_GAP = regex.compile(_GAP)
_INVISIBLE = regex.compile(r"[\s\x1c-\x1f\p{Default_Ignorable_Code_Point}]")
_TYPED_FOR = {"'": "‘’‚‛ʼ´`′", '"': "“”„‟«»″", "-": "‐‑‒–—―−"}
_AS_ON_A_KEYBOARD = {ord(mark): plain for plain, marks in _TYPED_FOR.items() for mark in marks}
_RUN = regex.compile(r"(\.\.|-)[.-]*")
PLAIN_NUMBER = regex.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")  # As JSON and SQL write one.
_CACHED_TOKENS = 2**17


class Capitalised(str):
    """A normal form that was typed with a capital. It equals the plain one in every way, so only
    a model that reads the shapes of words can tell."""

    __slots__ = ()


def pieces(text: str) -> list[str]:
    """The tokens and the gaps between them, which join to give the text back."""
    return PIECE.findall(text)


def source_pieces(text: str) -> list[str]:
    """As `pieces`, but a number is never cut."""
    return _SOURCE_PIECE.findall(text)


@lru_cache(_CACHED_TOKENS)
def plain_number(piece: str) -> str:
    """As a program writes it: `1000`, `-5`, `0.99`. Empty for any other piece."""
    if not NUMERAL.fullmatch(piece):
        return ""
    return regex.sub(r"^(-?)\.", r"\g<1>0.", piece.translate(_AS_ON_A_KEYBOARD).replace(",", ""))


def split(text: str) -> list[str]:
    return [piece for piece in pieces(text) if not is_gap(piece)]


@lru_cache(_CACHED_TOKENS)
def is_gap(piece: str) -> bool:
    """White space, or characters that are as invisible."""
    return bool(_WHOLE_GAP.fullmatch(piece))


def is_word(token: str) -> bool:
    return token.isalnum() or any(map(str.isalnum, token))


def is_number(tokens: Sequence[str]) -> bool:
    """One that JSON and SQL can hold without quotes."""
    is_one = len(tokens) == 1 + ([*tokens[:1]] == ["-"])
    return is_one and bool(PLAIN_NUMBER.fullmatch("".join(tokens)))


@lru_cache(_CACHED_TOKENS)
def normal(token: str, folds_case: bool = True) -> str:
    """One form for the many that keyboards, phones and editors give a token."""
    form = plain_number(token) or unicodedata.normalize("NFKC", token.translate(_AS_ON_A_KEYBOARD))
    form = _INVISIBLE.sub("", form.casefold() if folds_case else form)
    run = _RUN.fullmatch(form)
    if folds_case and token[:1].isupper():
        return Capitalised(form)
    return run[1] if run else form or "\N{REPLACEMENT CHARACTER}"


def normal_words(text: str) -> list[str]:
    """What a text says, however it was typed."""
    return [normal(token) for token in split(text) if is_word(token)]


def as_typed(form: str) -> str:
    return form.capitalize() if isinstance(form, Capitalised) else form


def letters(text: str) -> str:
    """What two texts share if they differ only in case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))
