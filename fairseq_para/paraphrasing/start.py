"""The model that `fit-paraphraser` starts from: a Hugging Face one, or a model folder's."""

import os
from dataclasses import dataclass
from pathlib import Path

from fairseq_para.errors import InputError
from fairseq_para.pretrained.choices import ModelChoice, findable
from fairseq_para.training.flags import Flags
from fairseq_para.training.lstm_size import MAX_NARROW_PAIRS
from fairseq_para.training.model_folder import ModelFolder

# Rarer words are copied. A narrow model spends most of its time on scoring its vocabulary.
_NARROW_VOCABULARY, _WIDE_VOCABULARY = 4000, 20_000


@dataclass(frozen=True)
class Start:
    name: str = ""
    family: str = ""  # A pretrained generator's kind in transformers, such as t5.
    folder: ModelFolder | None = None

    @classmethod
    def of(cls, name: str | None) -> "Start":
        if not name:
            return cls()
        name = findable(name)
        if os.path.isfile(name):
            raise InputError(f"{name} is a file; give --start the folder that holds the model")
        folder = ModelFolder(Path(name))
        if record := folder.read_record():
            whole = _whole(folder).read_record()
            if not ("supervised" in whole and record.get("trained")):
                raise InputError(f"{name} is not a finished folder of fit-paraphraser")
            return cls(name, whole["run"].get("family", ""), folder)
        from fairseq_para.pretrained.loading import generator_family  # Imports torch.

        return cls(name, generator_family(ModelChoice(name, "--start")))

    def identity(self) -> dict[str, str]:
        return {"start": self.name, "family": self.family} if self.name else {}

    def folders(self) -> tuple[Path, ...]:
        """Those that its flags point into."""
        return (_whole(self.folder).path,) if self.folder else ()

    def flags(self) -> Flags:
        """For the first run of fairseq-train."""
        if self.folder:
            return {"--finetune-from-model": self.folder.best_checkpoint}
        return {"--pretrained-generator": self.name} if self.name else {}

    def dictionary_flags(self, pairs: int) -> Flags:
        """An LSTM's weights are tied to its words. A pretrained generator reads any text."""
        if self.folder and not self.family:
            return {"--srcdict": _whole(self.folder).data_bin / "dict.src.txt"}
        return {
            "--nwordssrc": _NARROW_VOCABULARY if pairs <= MAX_NARROW_PAIRS else _WIDE_VOCABULARY
        }


def _whole(folder: ModelFolder) -> ModelFolder:
    """The folder itself, or the one whose first stage it is."""
    return folder if "run" in folder.read_record() else ModelFolder(folder.path.parent)
