"""Training rows as they are typed in a chat: in lower case, with typos, greetings and thanks.

Only the source changes, and the pointers move with it, so this works for every notation.
"""

from collections.abc import Callable, Sequence
from random import Random
from string import ascii_lowercase

from fairseq_para.text.tokens import Capitalised, split
from fairseq_para.values.alignment import Aligned, Copy, Words
from fairseq_para.values.places import BETWEEN

OPENINGS = (
    *("hi", "hello", "hey", "hi there", "hello again", "hey you", "good morning", "good evening"),
    *("yo", "dear assistant", "hey bot", "ok", "okay so", "well", "um", "so", "alright", "please"),
    *("sorry", "excuse me", "sorry to bother you", "quick question", "one more thing", "thanks"),
    *("thank you", "hope you are well", "if you could", "by the way", "oh and", "my friend"),
    *("good afternoon", "morning", "hey there", "greetings", "pardon me", "hi guys", "hello there"),
    *("hola", "hallo", "bonjour", "ciao"),
)
ENDINGS = (
    *("thanks", "thank you", "thanks a lot", "thank you very much", "many thanks", "thx", "ty"),
    *("thanks in advance", "thanks so much", "thanks for your help", "cheers", "please", "pls"),
    *("please and thank you", "if you can", "if possible", "if you don't mind", "would be great"),
    *("much appreciated", "I appreciate it", "that's all", "bye", "have a nice day", "ok", "lol"),
    *("goodbye", "good night", "thanks again", "thank you so much", "ta", "that would help a lot"),
    *("you are the best", "best regards", "my friend", "gracias", "danke", "merci", "grazie"),
)
_AFTER_OPENING, _BEFORE_ENDING = (
    (",", ",", "!", ".", ":", ""),  # No dash, which would pass for the sign of a number.
    (",", ",", "?", ".", "!", "-", ""),
)
# A model that mostly has capitals leans on them, and is lost without. A few rows teach their use.
_SHARE_LOWER = 0.85
_SHARE_MISTYPED, _SHARE_QUOTED = 0.15, 0.03
_SHARE_OPENED, _SHARE_ENDED = 0.15, 0.2
_SHARE_UNKNOWN = 0.4  # Of polite phrases, in which a word is made up: users have many more.
_SHORT_REPLY = 3  # Tokens. Such a row without a value may itself be a greeting or thanks.
_MIN_LETTERS_TO_MISTYPE = 4
_POLITE = {(*split(phrase.casefold()),) for phrase in (*OPENINGS, *ENDINGS)}


class TypingNoise:
    def __init__(
        self, encode: Callable[[str], Words], copies_wording: bool, has_domain: bool
    ) -> None:
        """A parse tree `copies_wording`, and so must copy the polite words too."""
        self._openings, self._endings = ([*map(encode, x)] for x in (OPENINGS, ENDINGS))
        self.copies_wording, self._start = copies_wording, int(has_domain)

    def __call__(self, row: Aligned, chance: Random) -> Aligned:
        if chance.random() < _SHARE_MISTYPED:
            row = _with_typo(row, chance)
        if chance.random() < _SHARE_QUOTED and not self.copies_wording:
            row = _with_quotes(row, chance)
        if len(row.source) > _SHORT_REPLY or row.copies():
            if chance.random() < _SHARE_OPENED:
                mark = chance.choice(_AFTER_OPENING)
                row = self._opened(row, [*_phrase(self._openings, mark, chance), *mark], chance)
            if chance.random() < _SHARE_ENDED:
                mark = chance.choice(_BEFORE_ENDING)
                first, *rest = _phrase(self._endings, mark, chance)
                first = Capitalised(first) if mark in "?.!" and chance.random() < 0.5 else first
                row = self._ended(row, [*mark, first, *rest])
        if chance.random() < _SHARE_LOWER:
            row = row._replace(source=[*map(str, row.source)])
        return row

    def _opened(self, row: Aligned, words: list[str], chance: Random) -> Aligned:
        source, start = [*row.source], self._start
        # The capital of a request's first word is hidden only while it stands first.
        source[start] = chance.choice((str, Capitalised))(source[start])
        moved = _inserted(row._replace(source=source), start, words)
        if not self.copies_wording:
            return moved
        first = start + len(words), BETWEEN
        parts = [
            x._replace(start=start) if isinstance(x, Copy) and x[::2] == first else x
            for x in moved.parts
        ]
        return moved._replace(parts=parts) if parts != moved.parts else row

    def _ended(self, row: Aligned, words: list[str]) -> Aligned:
        size, parts = len(row.source), [*row.parts]
        if self.copies_wording:
            last = parts[-2] if len(parts) > 1 else ""
            goes_on = isinstance(last, Copy) and last.end == size
            start = last.start if isinstance(last, Copy) and goes_on else size
            parts[-1 - goes_on : -1] = [Copy(start, size + len(words), BETWEEN)]
        return Aligned([*row.source, *words], parts)


def without_courtesies(words: Sequence[str]) -> Sequence[str]:
    """Less the polite phrases at either end, and the marks beside them, unless that is all."""
    while len(shorter := _less_one_phrase(words)) < len(words):
        words = shorter
    return words


def _less_one_phrase(words: Sequence[str]) -> Sequence[str]:
    for size in range(min(len(words) - 1, max(map(len, _POLITE))), 0, -1):
        if (*words[:size],) in _POLITE:
            return words[size + (words[size] in _AFTER_OPENING) :] or words[-1:]
        if (*words[-size:],) in _POLITE:
            return words[: len(words) - size - (words[-size - 1] in _BEFORE_ENDING)] or words[:1]
    return words


def _phrase(phrases: Sequence[Words], mark: str, chance: Random) -> list[str]:
    """A made-up word with no mark to set it off would pass for a part of a value."""
    words = [*map(str, chance.choice(phrases))]
    if mark and chance.random() < _SHARE_UNKNOWN:
        made_up = "".join(chance.choices(ascii_lowercase, k=chance.randint(2, 9)))
        place = chance.randint(0, len(words))
        words[place : place + 1] = [made_up]
    return words


def _inserted(row: Aligned, place: int, words: list[str]) -> Aligned:
    def moved(copy: Copy) -> Copy:
        start, end, slot = copy
        return Copy(start + len(words) * (start >= place), end + len(words) * (end > place), slot)

    parts = [part if isinstance(part, str) else moved(part) for part in row.parts]
    return Aligned([*row.source[:place], *words, *row.source[place:]], parts)


def _with_quotes(row: Aligned, chance: Random) -> Aligned:
    if not (copies := row.copies()):
        return row
    start, end, _ = chance.choice(copies)
    return _inserted(_inserted(row, end, ['"']), start, ['"'])


def _with_typo(row: Aligned, chance: Random) -> Aligned:
    """A letter is dropped, doubled, replaced, or changes places with the next."""
    source = [*row.source]
    if places := [
        n for n, x in enumerate(source) if len(x) >= _MIN_LETTERS_TO_MISTYPE and x.isalpha()
    ]:
        word = source[place := chance.choice(places)]
        at = chance.randrange(len(word) - 1)
        one, other = word[at], word[at + 1]
        typed = chance.choice((other, one + one + other, chance.choice(word) + other, other + one))
        source[place] = type(word)(word[:at] + typed + word[at + 2 :])
    return row._replace(source=source)
