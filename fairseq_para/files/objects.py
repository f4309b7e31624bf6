"""Rows that a program holds, as the JSON Lines that every reader knows."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_para.errors import InputError
from fairseq_para.files.reading import PathLike

Rows = PathLike | Iterable[Mapping[str, object] | Sequence[object]]  # A data frame is one too.


class InMemory(NamedTuple):
    name: str
    lines: list[str]


Given = Path | InMemory


def given_rows(rows: Rows, name: str, pair: Sequence[str]) -> Given:
    """`name` stands for them in messages, and `pair` names the two fields of a pair."""
    if isinstance(rows, str | os.PathLike):
        return Path(rows)
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise InputError(
            f"{name} is a {type(rows).__name__}; give a path, a data frame, or a list of pairs "
            "or dicts"
        )
    items = _of_frame(rows) if hasattr(rows, "notna") else rows
    numbered = enumerate(items, 1)
    return InMemory(name, [_line(row, f"{name}, line {n}", pair) for n, row in numbered])


def given_files(rows: Rows, name: str, pair: Sequence[str]) -> Given | list[Path]:
    """As `given_rows`, or a list of paths."""
    if isinstance(rows, list | tuple) and rows and all(map(_is_path, rows)):
        return [*map(Path, rows)]
    return given_rows(rows, name, pair)


def _is_path(item: object) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.exists(item))


def _of_frame(frame: Any) -> Iterable[Mapping[str, object] | Sequence[object]]:
    cells = frame.astype(object).where(frame.notna(), None)
    is_unnamed = cells.ndim == 1 or [*cells.columns] == [0, 1]
    return cells.to_numpy().tolist() if is_unnamed else cells.to_dict("records")


def _line(row: object, place: str, pair: Sequence[str]) -> str:
    if not isinstance(row, Mapping):
        cells = [*row] if isinstance(row, Iterable) and not isinstance(row, str | bytes) else []
        if len(cells) != len(pair):
            raise InputError(f"{place} is neither a pair ({', '.join(pair)}) nor a dict of fields")
        row = dict(zip(pair, cells, strict=True))
    fields = {str(key): None if _is_nan(value) else value for key, value in row.items()}
    try:
        return json.dumps(fields, default=_plain, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{place} cannot be written as JSON: {error}") from error


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _plain(value: Any) -> object:
    """NumPy's numbers and arrays are Python's, and a date is its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
