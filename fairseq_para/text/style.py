"""A sentence's house style: its opening capital, its full stop, and spaces before its marks.

A paraphraser reads every sentence in one plain style, and its output is put back into the
source's. So a lower-cased or tokenised corpus stays that way.
"""

import re
from itertools import pairwise

FULL_STOP = re.compile(r"(?<=\S) ?\.$")
_SPACED_MARK = re.compile(r" ([,;:?!.]+|['’](?:s|m|d|re|ve|ll)|n['’]t)(?= |$)")
_ATTACHED_MARK = re.compile(r"(?<=[^\s,;:?!.])([,;:?!]+|\.$)(?= |$)")
_ATTACHED_ENDING = re.compile(r"(?<=\w)(['’](?:s|m|d|re|ve|ll)|n['’]t)\b")
_QUESTION = re.compile(
    r"(?:(?:in|on|at|for|to|by|of|with|from) (?=wh))?"
    r"(?:wh(?:o|om|ose|at|ich|en|ere|y)|how|is|are|was|were|does|did"
    r"|has|can|could|should|would|(?:do|have|will)(?= (?:i|you|we|they|the|any|there)\b))\b",
    re.I,
)
# A question puts a verb before its subject, and the clause in "When it rains ..." does not.
_CLAUSE = re.compile(
    r"(?:when|where) (?!(?:is|are|was|were|am|do|does|did|has|have|had|can|could|shall|should"
    r"|will|would|may|might|must|to|in|on|at|else|exactly)(?:n?['’]?t)?\b)\w+ \w+ \w+ \w"
    r"|(?:what|how|why) (?:i|you|he|she|it|we|they) (?:\w+ ){1,6}(?:is|was) \w",
    re.I,
)
_FINAL_ABBREVIATION = re.compile(r"\b(?:[A-Za-z]\.){2,5}$")


def opens_question(text: str) -> bool:
    return bool(_QUESTION.match(text)) and not _CLAUSE.match(text)


def plain(text: str) -> str:
    """With an opening capital, marks that touch their words, and no final full stop."""
    is_unmarked_question = opens_question(text) and text[-1].isalnum()
    if _is_tokenised(text):
        text = _SPACED_MARK.sub(r"\1", text)
    if not _FINAL_ABBREVIATION.search(text):
        text = FULL_STOP.sub("", text)
    if is_unmarked_question:
        text += "?"
    return text[0].upper() + text[1:] if _lacks_capital(text) else text


def styled(text: str, like: str) -> str:
    if like[-1:].isalnum():
        text = text.rstrip("?! ")
    if not text:
        return ""
    if like.islower():
        text = text.lower()
    elif _lacks_capital(like):
        text = _without_opening_capitals(text, like)
    if _is_tokenised(like):
        text = _tokenised(text, like)
    return with_full_stop(text, like)


def with_opening_capital(text: str, like: str) -> str:
    first, space, rest = text.partition(" ")
    return first.capitalize() + space + rest if like[:1].isupper() and first.islower() else text


def with_full_stop(text: str, like: str) -> str:
    stop = text and FULL_STOP.search(like)
    return text + stop[0] if stop and (like.endswith("..") or text[-1] not in ".?!") else text


def _is_tokenised(text: str) -> bool:
    return bool(_SPACED_MARK.search(text)) and not _ATTACHED_MARK.search(text)


def _tokenised(text: str, like: str) -> str:
    text = _ATTACHED_MARK.sub(r" \1", text)
    if not _ATTACHED_ENDING.search(like):
        text = _ATTACHED_ENDING.sub(r" \1", text)
    # Only the source can tell a full stop inside the text from that of "Dr."
    stops = {
        word + mark: f"{word} {mark}" for word, mark in pairwise(like.split()) if mark[0] == "."
    }
    return " ".join(stops.get(word, word) for word in text.split())


def _lacks_capital(text: str) -> bool:
    """Words such as p53, iPhone and µg are spelled so even at an opening."""
    first = _first_word(text)
    return first.isascii() and first.isalpha() and first.islower()


def _without_opening_capitals(text: str, source: str) -> str:
    """The output's own, and the one that `plain` gave to a word which may since have moved."""
    for word in {_first_word(text), _first_word(source).capitalize()}:
        if word.istitle() and word != "I" and word not in re.findall(r"\w+", source):
            text = re.sub(rf"\b{word}\b", word.lower(), text)
    return text


def _first_word(text: str) -> str:
    found = re.match(r"\w+", text)
    return found[0] if found else ""
