"""Files that are written whole or not at all."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from fairseq_para.files.reading import PathLike


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with (
        whole_or_not_at_all(path) as partial,
        open(partial, "w", encoding="utf-8", newline="\n") as file,
    ):
        file.writelines(line + "\n" for line in lines)


def write_bytes(path: Path, contents: bytes) -> None:
    with whole_or_not_at_all(path) as partial:
        partial.write_bytes(contents)


@contextmanager
def whole_or_not_at_all(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        to_disk(partial)  # Or a power cut could leave the new name on an empty file.
        partial.replace(path)
    except OSError as error:
        raise _naming(error, path) from None
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def appending(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Yields a function that writes at once, and whose errors name the file."""
    with open(path, "ab", buffering=0) as file:

        def write(contents: bytes) -> None:
            try:
                while contents:
                    contents = contents[file.write(contents) :]
            except OSError as error:
                raise _naming(error, path) from None

        yield write


def to_disk(path: Path) -> None:
    try:
        with open(path, "rb") as file:
            os.fsync(file.fileno())
    except OSError as error:
        raise _naming(error, path) from None


def _naming(error: OSError, path: PathLike) -> OSError:
    """A full disk's error does not say which file was being written."""
    if error.filename or not error.strerror:
        return error
    return OSError(f"cannot write {path}: {error.strerror}")


def write_json(path: Path, contents: Mapping[str, object]) -> None:
    write_lines(path, [json.dumps(contents, indent=2, ensure_ascii=False)])
