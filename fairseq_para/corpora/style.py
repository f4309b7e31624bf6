"""A sentence's house style: its opening capital, its full stop, and spaces before its marks.

A pretrained generator reads every sentence in one plain style, and its output is put back into the
source's. So a lower-cased or tokenised corpus stays that way.
"""

import re

from fairseq_para.corpora.tokens import FULL_STOP

_SPACED_MARK = re.compile(r" ([,;:?!.]+|['’](?:s|m|d|re|ve|ll)|n['’]t)(?= |$)")
_ATTACHED_MARK = re.compile(r"(?<=\w)([,;:?!]+|\.$)(?= |$)")
_ATTACHED_ENDING = re.compile(r"(?<=\w)(['’](?:s|m|d|re|ve|ll)|n['’]t)\b")
_ALWAYS_CAPITAL = re.compile(r"I\b")


def plain(text: str) -> str:
    """With an opening capital, marks that touch their words, and no final full stop."""
    if _is_tokenised(text):
        text = _SPACED_MARK.sub(r"\1", text)
    text = FULL_STOP.sub("", text)
    return text[0].upper() + text[1:] if _first_word(text).islower() else text


def styled(text: str, like: str) -> str:
    if not text:
        return ""
    if like.islower():
        text = text.lower()
    elif _first_word(like).islower() and _is_capital_only_as_opening(text, like):
        text = text[0].lower() + text[1:]
    if _is_tokenised(like):
        text = _ATTACHED_MARK.sub(r" \1", text)
        if not _ATTACHED_ENDING.search(like):
            text = _ATTACHED_ENDING.sub(r" \1", text)
    stop = FULL_STOP.search(like)
    return text + stop[0] if stop and (like.endswith("..") or text[-1] not in ".?!") else text


def _is_tokenised(text: str) -> bool:
    return bool(_SPACED_MARK.search(text)) and not _ATTACHED_MARK.search(text)


def _is_capital_only_as_opening(text: str, source: str) -> bool:
    first = _first_word(text)
    return first not in re.findall(r"\w+", source) and not _ALWAYS_CAPITAL.match(text)


def _first_word(text: str) -> str:
    found = re.match(r"\w+", text)
    return found[0] if found else ""
