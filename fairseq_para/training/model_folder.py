"""The folder that `fit` or `fit-paraphraser` fills, and its record of which steps are finished."""

import shlex
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq_para.errors import InputError
from fairseq_para.files.reading import read_json
from fairseq_para.files.versions import check_stamp, stamp
from fairseq_para.files.writing import locked, whole_or_not_at_all, write_json
from fairseq_para.training.devices import launcher


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record_file = path / "model.json"
        self.text = path / "text"
        self.wordings = self.text / "wordings.src"
        self.subwords = path / "subwords.model"
        self.test_rows = self.text / "test.tsv"
        self.data_bin = path / "data-bin"
        self.logs = path / "logs"
        self.best_checkpoint = path / "checkpoint_best.pt"
        self.last_checkpoint = path / "checkpoint_last.pt"
        self.report = path / "report.html"
        self.test_outputs = path / "test.hyp"
        self.metrics = path / "metrics.json"
        self.labelled = path / "labelled"
        self.supervised = path / "supervised"  # A paraphraser before its rewards.

    def read_record(self) -> dict[str, Any]:
        if not self.record_file.exists():
            return {}
        record = read_json(self.record_file)
        check_stamp(record, self.record_file)
        return record

    def update_record(self, **entries: Any) -> None:
        write_json(self.record_file, stamp() | self.read_record() | entries)

    @contextmanager
    def claim(self, run: dict[str, Any], settings: list[str]) -> Iterator[list[str]]:
        """Hold the folder for `run`, unless that would overwrite or mix with other work.

        Yields the `settings` that the run began with, which a later version's may differ from.
        """
        launcher()  # A wrong one is refused now, and not after the data is binarized.
        with locked(self.path / ".lock", f"another fit is running in {self.path}"):
            self._begin(run, settings)
            yield self.read_record()["settings"]

    def _begin(self, run: dict[str, Any], settings: list[str]) -> None:
        earlier = self.read_record().get("run")
        if earlier is None:
            ours = (path for path in vars(self).values() if path != self.path)
            if taken := next((path for path in ours if path.exists()), None):
                raise InputError(f"{taken} is in the way and fit did not write it; use a new --out")
        elif earlier != run and self.has_checkpoints():
            changed = " and ".join(
                key if key == "data" else f"{key} (it had {_as_typed(earlier.get(key))})"
                for key in earlier | run
                if earlier.get(key) != run.get(key)
            )
            raise InputError(
                f"{self.path} holds a run that differs in its {changed}; use a new --out"
            )
        if earlier != run:
            write_json(self.record_file, stamp(run=run, settings=settings))
            for stale in (self.logs, self.supervised):
                shutil.rmtree(stale, ignore_errors=True)
            self.subwords.unlink(missing_ok=True)
        self.logs.mkdir(exist_ok=True)

    def has_checkpoints(self) -> bool:
        return self.has_begun() or ModelFolder(self.supervised).has_begun()

    def has_begun(self) -> bool:
        return self.best_checkpoint.exists() or self.last_checkpoint.exists()

    def mend_last_checkpoint(self) -> None:
        """The best checkpoint stands in for a last one that is missing or cut short."""
        best, last = self.best_checkpoint, self.last_checkpoint
        if zipfile.is_zipfile(best) and not zipfile.is_zipfile(last):
            with whole_or_not_at_all(last) as partial:
                shutil.copyfile(best, partial)


def _as_typed(setting: object) -> object:
    return (shlex.join(map(str, setting)) or "none") if isinstance(setting, list) else setting
