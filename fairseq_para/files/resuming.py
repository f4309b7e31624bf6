"""How every long command goes on after a stop: a record, a claim on it, and a growing output."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq_para.errors import InputError
from fairseq_para.files.locking import locked
from fairseq_para.files.reading import read_json
from fairseq_para.files.versions import check_stamp, stamp
from fairseq_para.files.writing import appending, to_disk, write_bytes, write_json

Entries = dict[str, Any]  # As JSON gives them back. Each command knows the types of its own.

_DIGEST = re.compile("[0-9a-f]{64}")


class Record:
    """A stamped JSON file: under "run" what a run is made from, and beside that how far it is."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def beside(cls, out: Path) -> "Record":
        """For an output that cannot hold its own record, since it appears only when whole."""
        return cls(out.with_name(f".{out.name}.run"))

    def read(self) -> Entries:
        if not self.path.exists():
            return {}
        check_stamp(entries := read_json(self.path), self.path)
        return entries

    def update(self, **entries: object) -> None:
        write_json(self.path, stamp() | self.read() | entries)

    def is_done(self, step: str, made_from: object = True) -> bool:
        return bool(self.read().get(step) == _as_stored(made_from))

    @contextmanager
    def step(self, name: str, made_from: object = True) -> Iterator[None]:
        """The step counts as undone from its start, since it may overwrite its earlier result."""
        self.update(**{name: None})
        yield
        self.update(**{name: made_from})

    @contextmanager
    def claim(
        self,
        command: str,
        out: Path,
        made_from: Mapping[str, object],
        *,
        writes: Iterable[Path],
        has_work: Callable[[], bool],
        **first: object,
    ) -> Iterator[bool]:
        """Holds `out` for one run, unless that would overwrite or mix with other work.

        None of `writes` may exist before the first run. A run made from something else is replaced
        unless it `has_work` worth keeping. Yields whether the record was begun anew, with `first`.
        """
        lock = out / ".lock" if self.path.parent == out else self.path.with_suffix(".lock")
        with locked(lock, f"another {command} is running in {out}"):
            earlier = self.read().get("run")
            if earlier is None:
                if taken := next((path for path in writes if path.exists()), None):
                    raise InputError(
                        f"{taken} is in the way and {command} did not write it; use a new --out"
                    )
            elif has_work():
                refuse_another_run(out, earlier, made_from)
            if is_new := earlier is None or bool(_changed(earlier, made_from)):
                write_json(self.path, stamp(run=made_from, **first))
            yield is_new


def refuse_another_run(out: Path, earlier: Mapping[str, object], run: Mapping[str, object]) -> None:
    """Does nothing if the two are made from the same."""
    if changed := _changed(earlier, run):
        named = " and ".join(key + _it_had(earlier.get(key)) for key in changed)
        raise InputError(f"{out} holds a run that differs in its {named}; use a new --out")


class GrowingFile:
    """An output that grows in `OUT.partial`, in committed chunks, and takes its name when whole."""

    def __init__(self, out: Path, record: Record) -> None:
        self.out, self.partial, self.record = out, self.partial_of(out), record

    @staticmethod
    def partial_of(out: Path) -> Path:
        return out.with_name(f"{out.name}.partial")

    @contextmanager
    def claim(self, command: str, made_from: Mapping[str, object]) -> Iterator[Entries]:
        """Yields the progress that was committed with the last chunk, and drops what came after."""
        with self.record.claim(
            command, self.out, made_from, writes=(self.out, self.partial), has_work=self._has_work
        ):
            written = self.record.read().get("written", {}) if self._has_work() else {}
            self.record.update(written=written)
            if not self.out.exists():
                self.partial.touch()
                os.truncate(self.partial, written.get("bytes", 0))
            yield written

    def append(self, contents: bytes, **progress: object) -> None:
        with appending(self.partial) as write:
            write(contents)
        to_disk(self.partial)
        self.record.update(written={"bytes": self.partial.stat().st_size, **progress})

    def finish(self) -> None:
        self.partial.replace(self.out)

    def finish_as(self, contents: bytes) -> None:
        """For an output that is put together from what grew."""
        self.record.update(written=self.record.read()["written"] | {"whole_bytes": len(contents)})
        write_bytes(self.out, contents)
        self.partial.unlink()

    def _has_work(self) -> bool:
        """A partial file that has lost some of its committed chunks is begun again."""
        committed = self.record.read().get("written", {}).get("bytes", 0)
        is_begun = self.partial.exists() and 0 < committed <= self.partial.stat().st_size
        return self.out.exists() or is_begun


def _changed(earlier: Mapping[str, object], run: Mapping[str, object]) -> list[str]:
    return [key for key in {**earlier, **run} if earlier.get(key) != _as_stored(run.get(key))]


def _as_stored(value: object) -> Any:
    return json.loads(json.dumps(value))


def _it_had(value: object) -> str:
    if _DIGEST.search(str(value)):
        return ""
    if isinstance(value, list):
        value = shlex.join(str(item) for item in value if item is not None)
    return f" (it had {'none' if value in (None, '') else value})"
