"""The stock commands that one fit runs."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_para import defaults
from fairseq_para.corpora.rows import Row
from fairseq_para.errors import InputError
from fairseq_para.workflows.model_folder import ModelFolder
from fairseq_para.workflows.stock import (
    PLUGIN_FLAGS,
    Command,
    as_arguments,
    device_flags,
    given_values,
)

_COUNTS = ("--batch-size", "--max-epoch", "--max-update", "--validate-interval")
_RESERVED = (
    *PLUGIN_FLAGS,
    *("--save-dir", "--no-save", "--no-last-checkpoints", "--checkpoint-suffix", "--log-format"),
    *("--disable-validation", "--train-subset", "--valid-subset", "--source-lang", "--target-lang"),
)


def training_settings(rows: Sequence[Row], aux: str, seed: int, extra: Sequence[str]) -> list[str]:
    """Our flags for these rows, less those that the user's `extra` flags replace, then those."""
    given = given_values(extra)
    for flag, value in given.items():
        if flag in _RESERVED:
            raise InputError(f"fit cannot take {flag}; to change it, run fairseq-train yourself")
        if flag in _COUNTS and not (value.isdecimal() and int(value) > 0):
            raise InputError(f"{flag} needs a whole number above zero, not {value!r}")
    flags = defaults.training_flags(rows, aux, given) | {"--seed": seed}
    return [*as_arguments({k: v for k, v in flags.items() if k not in given}), *extra]


class FitCommands:
    def __init__(
        self, folder: ModelFolder, splits: dict[str, list[Row]], settings: list[str]
    ) -> None:
        self.folder, self.splits, self.settings = folder, splits, settings
        self.device_flags = device_flags(settings)

    def binarize(self) -> list[Command]:
        text, data_bin = self.folder.text, self.folder.data_bin
        pairs: defaults.Flags = {
            "--source-lang": "src",
            "--target-lang": "tgt",
            **{f"--{split}pref": text / split for split in self.splits},
            "--nwordssrc": defaults.MAX_VOCABULARY,
            "--nwordstgt": defaults.MAX_VOCABULARY,
            "--destdir": data_bin,
        }
        calls = [pairs]
        if any(row.paraphrase for row in self.splits["train"]):
            # The source dictionary must also hold the words that only paraphrases have.
            words = _one_side("src", self.folder.wordings.with_suffix(""), data_bin)
            words |= {"--dict-only": True, "--nwordssrc": pairs.pop("--nwordssrc")}
            shared = {"--srcdict": data_bin / "dict.src.txt"}
            paraphrases = _one_side("para", text / "train", data_bin / "paraphrase")
            calls = [words, pairs | shared, paraphrases | shared]
        return [Command("preprocess", as_arguments(PLUGIN_FLAGS | flags)) for flags in calls]

    def train(self) -> Command:
        flags = {
            "--save-dir": self.folder.path,
            "--log-format": "json",
            "--log-interval": 20,
            "--distributed-world-size": 1,
        }
        return self._on_data_bin("train", flags, self.settings)

    def generate(self, split: str) -> Command:
        longest = max(len(row.target.split()) for row in self.splits["train"])
        flags = {
            "--path": self.folder.best_checkpoint,
            "--gen-subset": split,
            "--batch-size": defaults.DECODING_BATCH,
            "--max-len-b": defaults.max_output_words(longest),
            "--num-workers": 0,
        }
        return self._on_data_bin("generate", flags)

    def _on_data_bin(self, name: str, flags: defaults.Flags, rest: Sequence[str] = ()) -> Command:
        arguments = as_arguments(PLUGIN_FLAGS | self.device_flags | flags)
        return Command(name, [str(self.folder.data_bin), *arguments, *rest])


def _one_side(suffix: str, prefix: Path, folder: Path) -> defaults.Flags:
    return {
        "--only-source": True,
        "--source-lang": suffix,
        "--trainpref": prefix,
        "--destdir": folder,
    }
