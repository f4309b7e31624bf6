"""What `fit --start` takes from an earlier model folder: its rows, its choices and its weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq_para.datasets.corpus import SUFFIXES, read_aligned
from fairseq_para.datasets.rows import Row
from fairseq_para.datasets.values import read_values
from fairseq_para.errors import InputError
from fairseq_para.files.resuming import Entries
from fairseq_para.parsing.binarizing import without_domain
from fairseq_para.parsing.fit_data import FitData
from fairseq_para.parsing.row_notes import as_read
from fairseq_para.parsing.settings import ParserSettings
from fairseq_para.text.stored import FIRST_FORMAT_WITH_CODEC
from fairseq_para.training.flags import TrainFlags
from fairseq_para.training.model_folder import ModelFolder

_OF_ONE_RUN = (
    *("--max-epoch", "--max-update", "--validate-interval", "--warmup-updates"),
    *("--total-num-update", "--finetune-from-model", "--restore-file", "--inherit-from"),
)


@dataclass(frozen=True)
class Start:
    folder: ModelFolder
    run: Entries  # What it was made from.

    @classmethod
    def of(cls, path: Path, out: Path) -> "Start":
        folder = ModelFolder(path)
        if path.resolve() == out.resolve():
            raise InputError("--out is the folder of --start, which is kept as it is; name another")
        record = folder.read_record() if path.is_dir() else {}
        if "aux" not in record.get("run", {}) or not folder.is_trained():
            raise InputError(f"--start needs the folder of a finished fit, and {path} is not one")
        if record["format_version"] < FIRST_FORMAT_WITH_CODEC:
            raise InputError(
                f"{path} is of an earlier release, whose models split text in another way; "
                "fit all the rows once without --start"
            )
        if not (folder.text / "train.src").exists():
            raise InputError(f"{folder.text} is gone; restore it, since old rows are learned again")
        return cls(folder, record["run"])

    @property
    def has_domains(self) -> bool:
        return "domains" in self.run

    def settings(self, asked: ParserSettings) -> ParserSettings:
        """The weights depend on the encoder and the subwords, so those cannot change."""
        for name in ("encoder", "subwords"):
            if (given := getattr(asked, name)) not in (None, self.run.get(name)):
                raise InputError(
                    f"{self.folder.path} was not fitted with --{name} {given}; "
                    "leave that out, or fit without --start"
                )
        lasting = TrainFlags.parse(self.run["flags"]).only(lambda flag: flag not in _OF_ONE_RUN)
        return replace(
            asked,
            aux=asked.aux or self.run["aux"],
            encoder=self.run.get("encoder"),
            subwords=self.run.get("subwords"),
            subword_count=self.run.get("subword_count", asked.subword_count),
            user=TrainFlags.parse([*lasting.words, *asked.user.words]),
            goes_on=True,
        )

    def joined(self, data: FitData) -> FitData:
        """Old rows stay in their split. A new row with an old source corrects it, and is trained
        on. Other new rows keep the split that they were given."""
        old_train, old_valid = self._rows("train"), self._rows("valid")
        known = {(as_read(row), row.target) for row in (*old_train, *old_valid)}
        sources = {source for source, _ in known}
        held = data.splits["valid"] if data.has_held_out else []
        given = [x for x in (*data.splits["train"], *held) if (as_read(x), x.target) not in known]
        corrections = [row for row in given if as_read(row) in sources]
        train = [*_less(old_train, corrections), *corrections]
        train += [row for row in data.splits["train"] if as_read(row) not in sources]
        valid = data.splits["valid"]
        if "valid" not in data.corpora:
            valid = [
                *_less(old_valid, corrections),
                *(x for x in held if as_read(x) not in sources),
            ]
        summary = (
            f"going on from {self.folder.path} with its rows, {len(given) - len(corrections):,} "
            f"new ones and {len(corrections):,} corrected; {len(valid):,} are for validation"
        )
        return replace(
            data,
            splits={**data.splits, "train": train, "valid": valid or train},
            notes=[*(text for text in data.notes if text != data.how_held_out), summary],
            values=self._values(data),
        )

    def _rows(self, split: str) -> list[Row]:
        paths = {field: self.folder.text / f"{split}.{x}" for field, x in SUFFIXES.items()}
        present = {field: path for field, path in paths.items() if path.exists()}
        return [*map(without_domain, read_aligned(present).rows)]

    def _values(self, data: FitData) -> dict[str, list[str]]:
        old = read_values(self.folder.values) if self.folder.values.exists() else {}
        return {
            slot: [*dict.fromkeys([*old.get(slot, ()), *data.values.get(slot, ())])]
            for slot in {**old, **data.values}
        }


def _less(rows: Sequence[Row], corrections: Sequence[Row]) -> list[Row]:
    corrected = {*map(as_read, corrections)}
    return [row for row in rows if as_read(row) not in corrected]
