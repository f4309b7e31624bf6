"""Reads a user's file in whichever format it has, and writes the files that fairseq reads."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from fairseq_para.corpora.json_lines import read_json_lines
from fairseq_para.corpora.overnight import read_lisp_trees
from fairseq_para.corpora.rows import FIELDS, Corpus, Record, Row
from fairseq_para.corpora.tables import read_table, write_table
from fairseq_para.corpora.text import PathLike, name_of, read_clean_lines, read_lines, write_lines
from fairseq_para.errors import InputError

SUFFIXES = {"source": "src", "target": "tgt", "paraphrase": "para"}
SUFFIXES |= {"group": "group", "template": "template"}

Reader = Callable[[str, Sequence[str]], Iterator[Record]]


def read_corpus(path: PathLike) -> Corpus:
    name, lines = name_of(path), list(read_lines(path))
    if len(lines) == 1 and "\r" in lines[0]:
        raise InputError(
            f"{name}, line 1: a carriage return ends no line; save the file with LF or CRLF"
        )
    return Corpus.from_records(name, _reader_for(Path(path), lines)(name, lines))


def _reader_for(path: Path, lines: Sequence[str]) -> Reader:
    first = next((line.strip() for line in lines if line.strip()), "")
    if {".jsonl", ".ndjson", ".json"} & {suffix.lower() for suffix in path.suffixes[-2:]}:
        return read_json_lines
    if "\t" not in first and re.match(r'\{\s*"', first):
        return read_json_lines
    if "\t" not in first and re.match(r"\(example\b", first):
        return read_lisp_trees
    return read_table


def read_aligned_lines(paths: Mapping[str, PathLike]) -> dict[str, list[str]]:
    """The cleaned lines of each file, refused unless all have equally many."""
    columns = {key: list(read_clean_lines(path)) for key, path in paths.items()}
    if len({len(lines) for lines in columns.values()}) > 1:
        counts = ", ".join(f"{name_of(paths[key])} has {len(columns[key])}" for key in paths)
        raise InputError(f"the files must have equally many lines, but {counts}")
    return columns


def read_aligned(paths: Mapping[str, PathLike]) -> Corpus:
    """A corpus from one file for each field."""
    columns = read_aligned_lines(paths)
    records = (
        dict(zip(paths, cells, strict=True)) for cells in zip(*columns.values(), strict=True)
    )
    return Corpus.from_records(name_of(paths["source"]), enumerate(records, 1))


def write_aligned(prefix: Path, rows: Sequence[Row]) -> None:
    """One file for each field in use, such as `prefix.src`."""
    for field in _fields_in_use(rows):
        write_lines(Path(f"{prefix}.{SUFFIXES[field]}"), (getattr(row, field) for row in rows))


def suffixes_in_use(rows: Sequence[Row]) -> list[str]:
    return [SUFFIXES[field] for field in _fields_in_use(rows)]


def table_lines(rows: Sequence[Row]) -> list[str]:
    fields = _fields_in_use(rows)
    table = [fields, *([getattr(row, field) for field in fields] for row in rows)]
    return write_table(table)


def _fields_in_use(rows: Sequence[Row]) -> list[str]:
    return [field for field in FIELDS if any(getattr(row, field) for row in rows)]
