"""Reads the tables of TOP (Gupta et al. 2018) and TOPv2 (Chen et al. 2020).

The source is the utterance as it was typed, and the target is the tree as the file has it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from fairseq_para.datasets.rows import ROWS
from fairseq_para.errors import InputError
from fairseq_para.files.documents import Opened
from fairseq_para.files.schema import Record, Schema

OPENINGS, CLOSING = ("[IN:", "[SL:"), "]"
_ALIASES = {"utterance": "source", "seqlogical": "target", "semantic_parse": "target"}
_NAMED = replace(ROWS, aliases=_ALIASES, headerless=())


def top_schema(file: Opened) -> Schema | None:
    required = {*ROWS.required}
    if required <= file.named_fields(_NAMED):
        return None if required <= file.named_fields(ROWS) else _NAMED
    cells = [cell.strip(' "') for cell in file.first.split("\t")]
    if any(_ALIASES.get(cell) == "target" for cell in cells):
        return _NAMED  # A header that lacks the utterance, and is refused as one.
    if len(cells) < 3 or not cells[2].startswith(OPENINGS):
        return None
    # TOP has the utterance twice, as typed and tokenised. TOPv2's rows begin with their domain.
    typed, tokenised = ("".join(cell.lower().split()) for cell in cells[:2])
    is_second_version = len(cells[0].split()) == 1 and typed != tokenised
    first = ("domain", "source") if is_second_version else ("source", "tokenised")
    return replace(ROWS, headerless=(*first, "target"))


def read_top(file: Opened, schema: Schema) -> Iterator[Record]:
    for number, fields in file.records(schema):
        tree = fields["target"].strip()
        if tree.startswith(OPENINGS) and not is_tree(tree):
            raise InputError(
                f"{file.name}, line {number}: the tree's brackets do not pair up; "
                "close each with a ']' between spaces"
            )
        yield number, fields


def is_tree(text: str) -> bool:
    """Whether one bracket holds all of it, and each is closed."""
    depths = [*accumulate(x.startswith(OPENINGS) - (x == CLOSING) for x in text.split())]
    return len(depths) > 1 and depths[-1] == 0 and min(depths[:-1]) > 0
