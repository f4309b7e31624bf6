"""From a user's files to a scored model folder. Run again, it does only what is left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import fairseq_para
from fairseq_para.datasets.corpus import table_lines
from fairseq_para.datasets.rows import Row
from fairseq_para.decoding.limits import DECODING_BATCH
from fairseq_para.evaluation.report import Additions, Report
from fairseq_para.evaluation.scores import Outputs, Scores, source_words
from fairseq_para.files.lines import to_line
from fairseq_para.files.versions import digest
from fairseq_para.files.writing import write_json, write_lines
from fairseq_para.parsing import row_notes
from fairseq_para.parsing.binarizing import Binarizer
from fairseq_para.parsing.earlier_formats import aux_as_begun, data_as_begun
from fairseq_para.parsing.fit_data import FitData
from fairseq_para.parsing.settings import ParserSettings
from fairseq_para.parsing.statistics import RowStatistics
from fairseq_para.progress import counting, note
from fairseq_para.registered import MULTITASK
from fairseq_para.training.logs import logged_curves
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.trainer import Trainer, Validation

_ROWS_AT_ONCE = 4 * DECODING_BATCH  # Enough to batch by length, and progress still moves.


@dataclass(frozen=True)
class FitResult:
    validation: Validation
    outputs: Outputs  # For the test rows, or for the validation rows if there are none.
    scores: Scores


class Augmenter(Protocol):
    def made_from(self) -> object:
        """What its rows depend on, as JSON."""

    def __call__(self, data: FitData, work: Path) -> Additions:
        """New rows from the training rows alone. It keeps what it has done under `work`."""


class Fit:
    def __init__(
        self, data: FitData, out: Path, settings: ParserSettings, augmenter: Augmenter | None = None
    ) -> None:
        self.folder = folder = ModelFolder(out)
        self.augmenter, self.additions = augmenter, Additions()
        self.data = data = data_as_begun(data, folder)
        aux = settings.aux or aux_as_begun(folder) or settings.default_aux()
        self.settings = replace(settings, aux=aux, domains=bool(data.domains()))
        self.statistics = RowStatistics(data.splits["train"])
        self.notes = [*data.notes]
        if not augmenter:
            self.notes += row_notes.missing_paraphrases(self.statistics)
        if not settings.subwords:
            self.notes += row_notes.unwritable_targets(self.statistics, data.splits["valid"])
        self.is_tested = "test" in data.splits

    def run(self) -> FitResult:
        folder = self.folder
        for text in self.notes:
            note(text)
        with folder.claim("fit", self._made_from(), self.settings.flags(self.statistics).words):
            if self.augmenter:
                self._add(self.augmenter(self.data, folder.augmenting))
            binarizer = Binarizer(self.data, folder)
            binarizer.run()
            trainer = Trainer(MULTITASK, folder.data_bin, folder, folder.train_flags())
            trainer.train_once()
            outputs = self._decode(self.data.splits["test" if self.is_tested else "valid"])
            scores = outputs.scores(self.data.splits["train"])
            result = FitResult(trainer.validation(), outputs, scores)
            self._store(result, self._commands(binarizer, trainer))
        return result

    def _add(self, additions: Additions) -> None:
        note(additions.summary)
        train = [row for family in additions.families for row in family]
        self.additions = additions
        self.data = replace(self.data, splits={**self.data.splits, "train": train})
        if not self.folder.has_begun():  # The schedule depends on the number of rows.
            self.folder.record.update(settings=self.settings.flags(RowStatistics(train)).words)

    def _made_from(self) -> dict[str, object]:
        settings = self.settings
        made_from: dict[str, object] = {
            "data": self.data.digest("train", "valid"),
            "aux": settings.aux,
            "seed": settings.seed,
            "flags": settings.user.words,
        }
        if settings.subwords:
            made_from |= {"subwords": settings.subwords, "subword_count": settings.subword_count}
        if domains := self.data.domains():
            made_from["domains"] = domains
        if settings.encoder:
            made_from["encoder"] = settings.encoder
        if self.data.values:
            made_from["values"] = digest([self.data.values])
        if self.augmenter:
            made_from["augment"] = self.augmenter.made_from()
        return made_from

    def _decode(self, rows: Sequence[Row]) -> Outputs:
        note(f"decoding {len(rows):,} {self._split_name()} rows")
        device = "cpu" if self.settings.user.on_cpu else None
        model, outputs = fairseq_para.load(self.folder.path, device=device), dict[int, str]()
        with counting(len(rows), "row") as advance:
            for domain in dict.fromkeys(row.domain for row in rows):
                numbers = [n for n, row in enumerate(rows) if row.domain == domain]
                for start in range(0, len(numbers), _ROWS_AT_ONCE):
                    chunk = numbers[start : start + _ROWS_AT_ONCE]
                    found = model.predict([rows[n].source for n in chunk], domain=domain)
                    outputs.update(zip(chunk, found, strict=True))
                    advance(len(chunk))
        return Outputs([outputs[n] for n in range(len(rows))], rows)

    def _commands(self, binarizer: Binarizer, trainer: Trainer) -> list[str]:
        commands = [*binarizer.commands(), trainer.command()]
        if binarizer.has_split(split := "test" if self.is_tested else "valid"):
            commands.append(trainer.generate_command(split))
        return [*map(str, commands)]

    def _store(self, result: FitResult, commands: Sequence[str]) -> None:
        folder = self.folder
        folder.record.update(validation=result.validation._asdict())
        if self.is_tested:
            folder.metrics.unlink(missing_ok=True)  # Its presence says that all three agree.
            write_lines(folder.test_rows, table_lines(result.outputs.rows))
            write_lines(folder.test_outputs, map(to_line, result.outputs.outputs))
            write_json(folder.metrics, result.scores)
        elif folder.metrics.exists() and folder.report.exists():
            note(f"kept {folder.report}, which is on test rows; scores on the validation rows:")
            return
        report = Report(
            name=folder.path.resolve().name,
            notes=self.notes,
            split=self._split_name(),
            outputs=result.outputs,
            scores=result.scores,
            known_words=source_words(self.data.splits["train"]),
            curves=logged_curves(folder.train_log),
            commands=commands,
            additions=self.additions,
        )
        write_lines(folder.report, [report.html()])
        note(f"wrote {folder.report}; scores on the {self._split_name()} rows:")

    def _split_name(self) -> str:
        return "test" if self.is_tested else "validation"
