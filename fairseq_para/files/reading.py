"""The one place where text files are opened."""

import codecs
import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from fairseq_para.errors import InputError

MAX_WORDS = 1024
MAX_LINE_CHARACTERS = 1_000_000
BYTE_ORDER_MARK = "\ufeff"
STANDARD_INPUT = Path("-")
_GZIP_MAGIC = b"\x1f\x8b"

PathLike = str | os.PathLike[str]


def name_of(path: PathLike) -> str:
    return "standard input" if Path(path) == STANDARD_INPUT else str(path)


def read_lines(path: PathLike) -> Iterator[str]:
    """The lines of a UTF-8 or UTF-16 file, gzipped or not. Only a line feed ends a line."""
    number = 0
    try:
        with _open(path) as file:
            while line := file.readline(MAX_LINE_CHARACTERS + 2):
                number += 1
                line = line.removesuffix("\n").rstrip("\r").removeprefix(BYTE_ORDER_MARK)
                _check_line(line, f"{name_of(path)}, line {number}")
                yield line
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name_of(path)}: {cause}") from error


def read_record_lines(path: PathLike) -> Iterator[str]:
    """`read_lines`, but refusing a file whose lines all end in a lone carriage return."""
    lines = read_lines(path)
    head = list(islice(lines, 2))
    if len(head) == 1 and "\r" in head[0]:
        raise InputError(
            f"{name_of(path)}, line 1: a carriage return ends no line; "
            "save the file with LF or CRLF"
        )
    yield from chain(head, lines)


@contextmanager
def _open(path: PathLike) -> Iterator[IO[str]]:
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer
        if Path(path) != STANDARD_INPUT:
            file = stack.enter_context(open(path, "rb"))
        if file.peek(2).startswith(_GZIP_MAGIC):
            file = stack.enter_context(gzip.open(file))
        is_wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Escaping bad bytes lets `_check_line` say which line holds them.
        text = io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8", "surrogateescape", "\n")
        stack.callback(text.detach)
        yield text


def _check_line(line: str, place: str) -> None:
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(f"{place}: longer than {MAX_LINE_CHARACTERS:,} characters; split it")
    if "\0" in line:
        raise InputError(f"{place}: holds a NUL character; save the file as UTF-8 text or CSV")
    if not is_encodable(line):
        raise InputError(f"{place}: not UTF-8 text; save the file as UTF-8")


def is_encodable(text: str) -> bool:
    try:
        text.encode()
    except UnicodeError:
        return False
    return True


def read_lines_for_fairseq(path: PathLike) -> Iterator[str]:
    """The lines of a file that fairseq's binarizer will read too, refused if it would misread."""
    remedy = "clean the file with `fairseq-para prepare`"
    with open(path, "rb") as file:
        if file.read(2) in (_GZIP_MAGIC, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise InputError(f"{path}: fairseq-preprocess reads only plain UTF-8; {remedy}")
    for number, line in enumerate(read_lines(path), 1):
        if "\r" in line:
            raise InputError(
                f"{path}, line {number}: fairseq-preprocess would end the line at its carriage "
                f"return; {remedy}"
            )
        yield line


def clean(text: str, place: str) -> str:
    """Words with one space between them, so that the text is one line in every file."""
    words = text.replace(BYTE_ORDER_MARK, "").split()
    if len(words) > MAX_WORDS:
        raise InputError(f"{place}: {len(words):,} words, and the limit is {MAX_WORDS:,}; split it")
    return " ".join(words)


def trimmed(text: str, place: str) -> str:
    """A user's text as it is, but for the white space around it."""
    clean(text, place)
    return text.strip().strip(BYTE_ORDER_MARK).strip()


def read_clean_lines(path: PathLike) -> Iterator[str]:
    for number, line in enumerate(read_lines(path), 1):
        yield clean(line, f"{name_of(path)}, line {number}")


def read_json(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads("\n".join(read_lines(path)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not isinstance(contents, dict):
        raise InputError(f"{path} is damaged: it should hold a JSON object")
    return contents
