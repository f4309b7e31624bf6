"""Reads the records of a table or of JSON Lines, whichever a file holds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from fairseq_para.files.json_lines import read_json_lines
from fairseq_para.files.reading import PathLike, name_of, read_record_lines
from fairseq_para.files.schema import NO_COLUMNS, Columns, Record, Schema
from fairseq_para.files.tables import read_table

LINES_THAT_DECIDE = 10_000


def stream_records(
    path: PathLike, schema: Schema, columns: Columns = NO_COLUMNS
) -> Iterator[Record]:
    """Holds only the first lines in memory, and tells the format from those."""
    lines = read_record_lines(path)
    head = list(islice(lines, LINES_THAT_DECIDE))
    return parse_records(path, schema.with_columns(columns), head, lines)


def parse_records(
    path: PathLike, schema: Schema, head: Sequence[str], rest: Iterable[str] = ()
) -> Iterator[Record]:
    if is_json_lines(path, head):
        return read_json_lines(name_of(path), schema, chain(head, rest))
    return read_table(name_of(path), schema, head, rest)


def is_json_lines(path: PathLike, head: Sequence[str]) -> bool:
    first = first_text(head)
    return has_json_name(path) or ("\t" not in first and bool(re.match(r'\{\s*"', first)))


def has_json_name(path: PathLike) -> bool:
    suffixes = {suffix.lower() for suffix in Path(path).suffixes[-2:]}
    return bool(suffixes & {".jsonl", ".ndjson", ".json"})


def first_text(lines: Iterable[str]) -> str:
    return next((line.strip() for line in lines if line.strip()), "")
