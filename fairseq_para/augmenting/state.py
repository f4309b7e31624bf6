"""What `augment` must remember, kept on disk so that its memory stays flat and it can resume.

One SQLite file beside the output holds how far the run has come, the rows made so far and the
paraphrases. A chunk's lines are appended to the partial output first, and then committed here.
"""

import gzip
import hashlib
import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from fairseq_para.errors import InputError
from fairseq_para.files.documents import Entry
from fairseq_para.files.versions import check_stamp, stamp
from fairseq_para.files.writing import appending, to_disk

_PARAPHRASES = "CREATE TABLE IF NOT EXISTS paraphrases (key PRIMARY KEY, found)"
_TABLES = f"""
    PRAGMA main.locking_mode = EXCLUSIVE;
    PRAGMA temp_store = FILE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS record (only INTEGER PRIMARY KEY, contents);
    CREATE TABLE IF NOT EXISTS made (key PRIMARY KEY) WITHOUT ROWID;
    {_PARAPHRASES};
    CREATE TEMP TABLE given (key PRIMARY KEY) WITHOUT ROWID;
    CREATE TEMP TABLE entries (entry);
    COMMIT;
"""
_PATIENCE_SECONDS = 600


def key_of(*parts: object) -> bytes:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


@contextmanager
def opened_state(out: Path, cache: Path | None) -> Iterator["State"]:
    path = out.with_name(f".{out.name}.augment")
    if out.exists() and not path.exists():
        raise InputError(f"{out} exists and augment did not write it; use a new --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(_TABLES)
            try:
                with _opened_cache(cache) if cache else nullcontext(database) as paraphrases:
                    yield State(database, out, paraphrases)
            finally:
                if not database.execute("SELECT 1 FROM record").fetchone():
                    path.unlink()  # The input was refused, so nothing was begun.
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise InputError(f"another augment is writing {out}; wait for it") from error
        raise InputError(f"cannot use {path}{f' or {cache}' if cache else ''}: {error}") from error


def _opened_cache(path: Path) -> "closing[sqlite3.Connection]":
    """Each write is committed at once, so that several runs can share it."""
    database = sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute(_PARAPHRASES)
    return closing(database)


class State:
    def __init__(self, database: sqlite3.Connection, out: Path, cache: sqlite3.Connection) -> None:
        self._database, self._out, self._cache = database, out, cache
        self._partial = out.with_name(f"{out.name}.partial")
        self.total = self.done = 0
        self.counts: Counter[str] = Counter()

    def take(self, entries: Iterable[tuple[Entry, bytes]]) -> str:
        """Stores the input, with the key by which a duplicate is told. Returns its digest."""
        digest = hashlib.sha256()
        for entry, key in entries:
            self._database.execute("INSERT INTO entries VALUES (?)", [text := json.dumps(entry)])
            self._database.execute("INSERT OR IGNORE INTO given VALUES (?)", [key])
            digest.update(text.encode())
            self.total += 1
        return digest.hexdigest()

    def begin(self, run: dict[str, Any], header: Sequence[str]) -> None:
        """Goes on with an earlier `run` of the same kind, and refuses to mix with another."""
        self._run = run = json.loads(json.dumps(run))
        found = self._database.execute("SELECT contents FROM record").fetchone()
        work = next((path for path in (self._out, self._partial) if path.exists()), None)
        if work and not found:
            raise InputError(f"{work} exists and augment did not write it; use a new --out")
        if work and ((record := json.loads(found[0]))["done"] or work == self._out):
            check_stamp(record, work)
            if changed := [key for key in run if record["run"].get(key) != run[key]]:
                raise InputError(
                    f"{work} was written with another {' and '.join(changed)}; "
                    "remove it or use a new --out"
                )
            size = work.stat().st_size
            if work == self._out and (size, self.total) != (record["bytes"], record["done"]):
                raise InputError(f"{work} is not as augment left it; remove it or use a new --out")
            if size >= record["bytes"] > 0:
                self.done, self.counts = record["done"], Counter(record["counts"])
                if work == self._partial:
                    os.truncate(work, record["bytes"])
                return
        self._database.execute("DELETE FROM made")
        self._commit(size=0)
        self._partial.write_bytes(b"")
        self.write(header, rows=0)

    def entries_left(self) -> Iterator[Entry]:
        for row in range(self.done + 1, self.total + 1):
            found = self._database.execute("SELECT entry FROM entries WHERE rowid = ?", [row])
            yield Entry(*json.loads(found.fetchone()[0]))

    def is_known(self, key: bytes) -> bool:
        both = "SELECT 1 FROM given WHERE key = ? UNION ALL SELECT 1 FROM made WHERE key = ?"
        return bool(self._database.execute(both, [key, key]).fetchone())

    def remember(self, key: bytes) -> None:
        self._database.execute("INSERT INTO made VALUES (?)", [key])

    def cached(self, key: bytes) -> Any:
        found = self._cache.execute("SELECT found FROM paraphrases WHERE key = ?", [key]).fetchone()
        return found and json.loads(found[0])

    def cache(self, key: bytes, found: Any) -> None:
        self._cache.execute("REPLACE INTO paraphrases VALUES (?, ?)", [key, json.dumps(found)])

    def write(self, lines: Iterable[str], rows: int) -> None:
        """The lines that the next `rows` of the input gave."""
        contents = "".join(line + "\n" for line in lines).encode()
        is_zipped = self._out.suffix.lower() == ".gz"
        with appending(self._partial) as write:
            write(gzip.compress(contents, mtime=0) if is_zipped else contents)
        to_disk(self._partial)
        self.done += rows
        self._commit(self._partial.stat().st_size)

    def finish(self) -> None:
        if not self._out.exists():
            self._partial.replace(self._out)
        self._database.executescript("DELETE FROM made; DELETE FROM paraphrases; VACUUM main")

    def _commit(self, size: int) -> None:
        record = stamp(run=self._run, done=self.done, bytes=size, counts=self.counts)
        self._database.execute("INSERT OR REPLACE INTO record VALUES (1, ?)", [json.dumps(record)])
        self._database.commit()
