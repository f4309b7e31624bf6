"""Splits a paragraph into sentences that single spaces join again."""

import re
from itertools import pairwise

MAX_PARAGRAPH_CHARACTERS = 5000  # The splitter's time grows faster than its text.
_POSSIBLE_END = re.compile(r"[.?!]['\"’”)]* ")


def sentences_of(text: str) -> list[str]:
    """`text` has one space between its words. Past the limit, it stays whole."""
    if len(text) > MAX_PARAGRAPH_CHARACTERS or not _POSSIBLE_END.search(text):
        return [text]
    from pysbd import Segmenter

    possible = {found.end() for found in _POSSIBLE_END.finditer(text)}
    possible = {start for start in possible if text.count("`", 0, start) % 2 == 0}  # Not in code.
    starts = possible & {span.start for span in Segmenter(char_span=True).segment(text)}
    return [text[start:end].strip() for start, end in pairwise([0, *sorted(starts), len(text)])]
