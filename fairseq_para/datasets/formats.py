"""Tells which tool's format a file has, if any."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from fairseq_para.datasets.overnight import LispTreeFile, is_lisp_tree
from fairseq_para.datasets.rasa import RasaFile, is_rasa
from fairseq_para.datasets.rows import Row
from fairseq_para.datasets.snips import SnipsFile, is_snips
from fairseq_para.datasets.top import read_top, top_schema
from fairseq_para.files.documents import Opened
from fairseq_para.files.schema import Columns, Record


class ToolFile(Protocol):
    """A format that is no table, and is held in memory."""

    kind: str
    suffixes: tuple[str, ...]

    def records(self) -> Iterator[Record]: ...

    def can_hold(self, row: Row) -> bool: ...

    def extended(self, rows: Sequence[Row]) -> list[str]:
        """The file's lines, with more examples."""


def tool_file(file: Opened, columns: Columns) -> ToolFile | None:
    """With --field, a table or JSON is read as the user says, whatever it looks like."""
    if is_lisp_tree(file):
        return LispTreeFile(file)
    if is_rasa(file):
        return RasaFile(file)
    return SnipsFile(file) if not columns and is_snips(file) else None


def tool_records(file: Opened, columns: Columns) -> Iterator[Record] | None:
    if tool := tool_file(file, columns):
        return tool.records()
    schema = None if columns else top_schema(file)
    return read_top(file, schema) if schema else None
