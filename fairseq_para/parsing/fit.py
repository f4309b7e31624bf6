"""From a user's files to a scored model folder. Run again, it does only what is left."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fairseq_para.datasets.corpus import table_lines, write_aligned
from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation.report import Report
from fairseq_para.evaluation.scores import Outputs, source_words
from fairseq_para.files.generated import generated_outputs
from fairseq_para.files.reading import read_lines
from fairseq_para.files.writing import write_bytes, write_json, write_lines
from fairseq_para.parsing.fit_commands import FitCommands
from fairseq_para.parsing.fit_data import FitData, unwritable_warnings
from fairseq_para.progress import note
from fairseq_para.text.subwords import KINDS, SUBWORD_COUNT
from fairseq_para.training import logs
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.model_text import ModelText
from fairseq_para.training.schedule import DEFAULT_AUX
from fairseq_para.training.settings import training_settings
from fairseq_para.training.trainer import train_once


@dataclass(frozen=True)
class FitChoices:
    aux: str | None
    seed: int
    extra: Sequence[str]
    subwords: str | None = None
    subword_count: int = SUBWORD_COUNT


class Fit:
    def __init__(self, data: FitData, out: Path, choices: FitChoices) -> None:
        self.data, self.folder, self.choices = data, ModelFolder(out), choices
        self.aux = choices.aux or self._default_aux()
        self.identity: dict[str, Any] = {
            "data": data.digest("train", "valid"),
            "aux": self.aux,
            "seed": choices.seed,
            "flags": [*choices.extra],
        }
        if choices.subwords:
            self.identity |= {"subwords": choices.subwords, "subword_count": choices.subword_count}
        if data.domains():
            self.identity["domains"] = data.domains()
        self.settings = self._settings()
        self.notes = list(data.notes)
        if not choices.subwords:
            self.notes += unwritable_warnings(data.splits["train"], data.splits["valid"])
        self.scored_split = "test" if "test" in data.splits else "valid"

    def run(self) -> dict[str, Any]:
        """The scores on the test rows, or on the validation rows if there are none."""
        for text in self.notes:
            note(text)
        with self.folder.claim(self.identity, self.settings) as settings:
            model_text = self._model_text()
            splits = {name: model_text.rows(rows, name) for name, rows in self.data.splits.items()}
            commands = FitCommands(self.folder, splits, settings)
            self._binarize(commands)
            train_once(commands.train(), self.folder)
            scores = self._report(self._decode(commands, model_text), commands)
        note(f"wrote {self.folder.report}; scores on the {self._split_name()} rows:")
        return scores

    def _default_aux(self) -> str:
        """A folder that was begun when the default was "both" goes on with that."""
        record = self.folder.read_record()
        is_old = record.get("format_version") == 1 and record.get("run", {}).get("aux") == "both"
        return "both" if is_old and self.folder.has_checkpoints() else DEFAULT_AUX

    def _settings(self) -> list[str]:
        choices, extra = self.choices, list(self.choices.extra)
        if choices.subwords:
            extra = ["--eval-bleu-remove-bpe", choices.subwords.replace("-", "_"), *extra]
        return training_settings(self.data.splits["train"], self.aux, choices.seed, extra)

    def _model_text(self) -> ModelText:
        if self.choices.subwords and not self.folder.subwords.exists():
            note(f"learning subwords with {self.choices.subwords}")
            train = self.data.splits["train"]
            texts = (text for row in train for text in (row.source, row.paraphrase, row.target))
            lines = [*dict.fromkeys(filter(None, texts))]
            learned = KINDS[self.choices.subwords].learn(lines, self.choices.subword_count)
            write_bytes(self.folder.subwords, learned)
        return ModelText.of_run(self.identity, self.folder.subwords)

    def _binarize(self, commands: FitCommands) -> None:
        digest = self.data.digest("train", "valid", "test")
        if self.folder.read_record().get("binarized") == digest and self.folder.data_bin.exists():
            return
        self.folder.update_record(binarized=None)
        for stale in (self.folder.text, self.folder.data_bin):
            shutil.rmtree(stale, ignore_errors=True)
        for stale in (self.folder.test_outputs, self.folder.metrics):
            stale.unlink(missing_ok=True)
        self._write_text(commands.splits)
        for command in commands.binarize():
            command.run(self.folder.logs / "preprocess.log")
        if (groups := self.folder.text / "train.group").exists():
            shutil.copy(groups, self.folder.data_bin)
        self.folder.update_record(binarized=digest)

    def _write_text(self, splits: dict[str, list[Row]]) -> None:
        for split, rows in splits.items():
            write_aligned(self.folder.text / split, rows)
        train = splits["train"]
        if any(row.paraphrase for row in train):
            write_lines(self.folder.wordings, (f"{row.source} {row.paraphrase}" for row in train))

    def _decode(self, commands: FitCommands, model_text: ModelText) -> Outputs:
        rows, log = self.data.splits[self.scored_split], self.folder.logs / "generate.log"
        log.unlink(missing_ok=True)
        with tqdm(total=len(rows), unit="row", leave=False, disable=None) as bar:
            command = commands.generate(self.scored_split)
            command.run(log, lambda line: bar.update(int(line.startswith("D-"))))
        return Outputs([*map(model_text.output, generated_outputs(read_lines(log)))], rows)

    def _report(self, outputs: Outputs, commands: FitCommands) -> dict[str, Any]:
        train, train_log = self.data.splits["train"], self.folder.logs / "train.log"
        scores = outputs.scores(train)
        if self.scored_split == "test":
            write_lines(self.folder.test_rows, table_lines(outputs.rows))
            write_lines(self.folder.test_outputs, outputs.outputs)
            write_json(self.folder.metrics, scores)
        report = Report(
            name=self.folder.path.resolve().name,
            notes=self.notes,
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
