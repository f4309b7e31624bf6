"""Any text as one line with no tab, for the files and streams that hold a text on each line.

Line breaks and tabs stand there as Unicode's pictures of them. Backslashes would not do, since
JSON and SQL are full of their own.
"""

import re

_ESCAPE = "␛"
_PICTURES = {"\n": "␊", "\r": "␍", "\t": "␉"}
_WRITTEN = _PICTURES | {x: _ESCAPE + x for x in (*_PICTURES.values(), _ESCAPE)}
_READ = {written: text for text, written in _WRITTEN.items()}
_TO_WRITE, _TO_READ = str.maketrans(_WRITTEN), re.compile("|".join(_READ))


def to_line(text: str) -> str:
    return text.translate(_TO_WRITE)


def from_line(line: str) -> str:
    return _TO_READ.sub(lambda found: _READ[found[0]], line)
