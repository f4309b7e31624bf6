"""The stock commands that one fit runs."""

from pathlib import Path

from fairseq_para.datasets.rows import Row
from fairseq_para.decoding.limits import max_output_tokens
from fairseq_para.registered import MULTITASK
from fairseq_para.training.commands import Command, as_arguments, plugin_flags
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.schedule import Flags
from fairseq_para.training.trainer import generate_command, train_command

MAX_VOCABULARY = 50_000

PLUGIN_FLAGS = plugin_flags(MULTITASK)


class FitCommands:
    def __init__(
        self, folder: ModelFolder, splits: dict[str, list[Row]], settings: list[str]
    ) -> None:
        """`splits` holds the rows as the model sees them."""
        self.folder, self.splits, self.settings = folder, splits, settings

    def binarize(self) -> list[Command]:
        text, data_bin = self.folder.text, self.folder.data_bin
        pairs: Flags = {
            "--source-lang": "src",
            "--target-lang": "tgt",
            **{f"--{split}pref": text / split for split in self.splits},
            "--nwordssrc": MAX_VOCABULARY,
            "--nwordstgt": MAX_VOCABULARY,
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
        return train_command(MULTITASK, self.folder.data_bin, self.folder, self.settings)

    def generate(self, split: str) -> Command:
        longest = max(len(row.target.split()) for row in self.splits["train"])
        limit: Flags = {"--max-len-b": max_output_tokens(longest)}
        return generate_command(MULTITASK, self.folder, self.settings, split, limit)


def _one_side(suffix: str, prefix: Path, folder: Path) -> Flags:
    return {
        "--only-source": True,
        "--source-lang": suffix,
        "--trainpref": prefix,
        "--destdir": folder,
    }
