"""Tells which tool's format a file has, if any."""

from collections.abc import Iterator

from fairseq_para.datasets.rasa import RasaFile, is_rasa
from fairseq_para.datasets.requests import request_records
from fairseq_para.datasets.snips import is_snips, read_snips
from fairseq_para.datasets.top import read_top, top_schema
from fairseq_para.files.documents import Opened
from fairseq_para.files.schema import Columns, Record


def tool_records(file: Opened, columns: Columns) -> Iterator[Record] | None:
    """With --field, a table or JSON is read as the user says, whatever it looks like."""
    if is_rasa(file):
        return request_records(file.name, RasaFile(file).requests())
    if columns:
        return None
    if is_snips(file):
        return request_records(file.name, read_snips(file))
    schema = top_schema(file)
    return read_top(file, schema) if schema else None
