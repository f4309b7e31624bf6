"""From a user's files to a scored model folder. Run again, it does only what is left."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fairseq_para.corpora.files import write_aligned
from fairseq_para.corpora.text import read_lines, write_json, write_lines
from fairseq_para.evaluation.report import Report
from fairseq_para.evaluation.scores import Outputs, source_words
from fairseq_para.workflows import logs
from fairseq_para.workflows.fit_commands import FitCommands
from fairseq_para.workflows.fit_data import FitData
from fairseq_para.workflows.model_folder import ModelFolder
from fairseq_para.workflows.progress import note
from fairseq_para.workflows.settings import training_settings
from fairseq_para.workflows.training import train_once


class Fit:
    def __init__(self, data: FitData, out: Path, aux: str, seed: int, extra: Sequence[str]) -> None:
        self.data, self.folder = data, ModelFolder(out)
        self.identity = {
            "data": data.digest("train", "valid"),
            "aux": aux,
            "seed": seed,
            "flags": [*extra],
        }
        self.settings = training_settings(data.splits["train"], aux, seed, extra)
        self.scored_split = "test" if "test" in data.splits else "valid"

    def run(self) -> dict[str, Any]:
        """The scores on the test rows, or on the validation rows if there are none."""
        for text in self.data.notes:
            note(text)
        with self.folder.claim(self.identity, self.settings) as settings:
            commands = FitCommands(self.folder, self.data.splits, settings)
            self._binarize(commands)
            train_once(commands.train(), self.folder)
            scores = self._report(self._decode(commands), commands)
        note(f"wrote {self.folder.report}; scores on the {self._split_name()} rows:")
        return scores

    def _binarize(self, commands: FitCommands) -> None:
        digest = self.data.digest("train", "valid", "test")
        if self.folder.read_record().get("binarized") == digest and self.folder.data_bin.exists():
            return
        self.folder.update_record(binarized=None)
        for stale in (self.folder.text, self.folder.data_bin):
            shutil.rmtree(stale, ignore_errors=True)
        for stale in (self.folder.test_outputs, self.folder.metrics):
            stale.unlink(missing_ok=True)
        self._write_text()
        for command in commands.binarize():
            command.run(self.folder.logs / "preprocess.log")
        if (groups := self.folder.text / "train.group").exists():
            shutil.copy(groups, self.folder.data_bin)
        self.folder.update_record(binarized=digest)

    def _write_text(self) -> None:
        for split, rows in self.data.splits.items():
            write_aligned(self.folder.text / split, rows)
        train = self.data.splits["train"]
        if any(row.paraphrase for row in train):
            write_lines(self.folder.wordings, (f"{row.source} {row.paraphrase}" for row in train))

    def _decode(self, commands: FitCommands) -> Outputs:
        rows, log = self.data.splits[self.scored_split], self.folder.logs / "generate.log"
        log.unlink(missing_ok=True)
        with tqdm(total=len(rows), unit="row", leave=False, disable=None) as bar:
            command = commands.generate(self.scored_split)
            command.run(log, lambda line: bar.update(int(line.startswith("D-"))))
        return Outputs(logs.generated_outputs(read_lines(log)), rows)

    def _report(self, outputs: Outputs, commands: FitCommands) -> dict[str, Any]:
        train, train_log = self.data.splits["train"], self.folder.logs / "train.log"
        scores = outputs.scores(train)
        if self.scored_split == "test":
            write_lines(self.folder.test_outputs, outputs.outputs)
            write_json(self.folder.metrics, scores)
        report = Report(
            name=self.folder.path.resolve().name,
            notes=self.data.notes,
            split=self._split_name(),
            outputs=outputs,
            scores=scores,
            known_words=source_words(train),
            curves=logs.learning_curves(read_lines(train_log) if train_log.exists() else ()),
            commands=[
                *map(str, [*commands.binarize(), commands.train()]),
                str(commands.generate(self.scored_split)),
            ],
        )
        write_lines(self.folder.report, [report.html()])
        return scores

    def _split_name(self) -> str:
        return "validation" if self.scored_split == "valid" else "test"
