"""The parts of a value that the program which reads it would take for its own syntax."""

import re
from keyword import iskeyword

from fairseq_para.text.dialects import CODE, SHELL, SQL, is_reserved_in_sql
from fairseq_para.text.quoting import Quoting
from fairseq_para.values.places import Place

# What would end a string in spite of its escapes. MySQL reads a backslash before a quote as one.
_ESCAPES_FAIL_AT = {"none": r"{quote}|\\\Z", "doubled": r"\\(?:{quote}|\Z)", "inner": r"{quote}|\\"}
# A command takes a leading dash for an option, and a shell expands these within double quotes.
_SHELL_READS = {"": r"\A-", "'": r"\A-", '"': r"\A-|\$[({]?|[`\x00-\x1f]"}


def dangers(text: str, place: Place, quoting: Quoting, is_one_word: bool) -> set[str]:
    """A string may hold a program of its own, for which the value has no escapes."""
    readers = [(quoting.dialect, place.quote, quoting.escapes.get(place.quote, "none"))]
    readers += [(place.inner_dialect, place.inner_quote, "inner")] * bool(place.inner_dialect)
    found = {"\0"} & {*text}
    for dialect, quote, escape in readers:
        if quote and escape in _ESCAPES_FAIL_AT:
            found.update(re.findall(_ESCAPES_FAIL_AT[escape].format(quote=quote), text))
        if dialect == SHELL:
            found.update(re.findall(_SHELL_READS[quote], text))
        if dialect == SQL and not quote:
            found.update(map(str.upper, filter(is_reserved_in_sql, re.findall(r"\w+", text))))
        if dialect == CODE and not quote and is_one_word and iskeyword(text):
            found.add(text)
    return found
