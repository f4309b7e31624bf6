"""Tells the user, once, that a text is not English."""

from functools import cache
from typing import TYPE_CHECKING

from fairseq_para.errors import quoted
from fairseq_para.progress import note

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# Short English requests that are full of foreign names must not get the note.
_LEAST_CHANCE, _MOST_ENGLISH = 0.5, 0.003
_FEWEST_CHARACTERS, _READ_CHARACTERS = 12, 300


class LanguageWatch:
    def __init__(self) -> None:
        self._has_noted = False

    def read(self, text: str) -> None:
        if self._has_noted or len(text) < _FEWEST_CHARACTERS:
            return
        try:
            chances = dict(_identifier().rank(text[:_READ_CHARACTERS]))
        except OSError as error:  # Its model is unpacked in a folder that may be full.
            self._has_noted = True
            note(f"note: cannot tell whether the text is English ({error})")
            return
        if max(chances.values()) >= _LEAST_CHANCE and chances["en"] <= _MOST_ENGLISH:
            self._has_noted = True
            note(
                f"note: {quoted(text)} does not look like English; the checks are for English, "
                "so read the answers to such lines yourself"
            )


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # Its model takes a second.

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
