"""Reads what fairseq-generate and fairseq-interactive print."""

import re
from collections.abc import Iterable

from fairseq_para.files.lines import from_line

_SOURCE = re.compile(r"S-\d{1,12}\t")
_OUTPUT = re.compile(r"D-(\d{1,12})\t[^\t]*\t(.*)")
_REFERENCE = re.compile(r"T-(\d{1,12})\t(.*)")


def generated_outputs(lines: Iterable[str]) -> list[str]:
    """The best output for each input of fairseq-generate or -interactive, in the inputs' order."""
    return _first_of_each(_OUTPUT, lines)


def printed_references(lines: Iterable[str]) -> list[str]:
    return _first_of_each(_REFERENCE, lines)


def second_run(lines: Iterable[str]) -> int | None:
    """The number of the first line that prints an input again, as in a log that was appended to."""
    seen = set[str]()
    for number, line in enumerate(lines, 1):
        if found := _SOURCE.match(line):
            if found[0] in seen:
                return number
            seen.add(found[0])
    return None


def _first_of_each(kind: re.Pattern[str], lines: Iterable[str]) -> list[str]:
    first: dict[int, str] = {}
    for found in filter(None, map(kind.fullmatch, lines)):
        first.setdefault(int(found[1]), from_line(found[2]))
    return [first[row] for row in sorted(first)]
