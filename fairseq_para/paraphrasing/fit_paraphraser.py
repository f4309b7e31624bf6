"""From a user's pairs to a paraphraser: label, train, then tune by rewards. It resumes."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_para.entailment.label import Labelling
from fairseq_para.entailment.pairs import Pair, read_pairs
from fairseq_para.errors import InputError
from fairseq_para.evaluation.paraphraser_report import MAX_EXAMPLES, paraphraser_report
from fairseq_para.files.generated import generated_outputs
from fairseq_para.files.reading import name_of, read_lines
from fairseq_para.files.versions import digest
from fairseq_para.files.writing import write_lines
from fairseq_para.paraphrasing.pair_data import PairData
from fairseq_para.paraphrasing.start import Start
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.progress import note
from fairseq_para.registered import PARAPHRASING
from fairseq_para.training import logs
from fairseq_para.training.commands import Command, as_arguments, plugin_flags
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.schedule import Flags
from fairseq_para.training.settings import only_flags, paraphraser_settings, reward_settings
from fairseq_para.training.trainer import (
    generate_command,
    keep_weights_only,
    train_command,
    train_once,
)

_PLUGIN_FLAGS = plugin_flags(PARAPHRASING)
# Flags after `--` that describe the first stage's optimisation. All others reach both stages.
_SUPERVISED_ONLY = (
    *("--max-epoch", "--max-update", "--batch-size", "--lr", "--warmup-", "--total-"),
    *("--criterion", "--label-smoothing", "--weight-decay", "--patience", "--relation-unaware"),
    *("--validate-", "--save-interval", "--best-checkpoint-", "--maximize-best-"),
)


@dataclass(frozen=True)
class FitParaphraser:
    files: dict[str, Path]  # For "train", and perhaps "valid".
    folder: ModelFolder
    oracle: ModelChoice
    similarity_model: str
    start: Start
    reward_updates: int
    seed: int
    extra: Sequence[str]

    def run(self) -> None:
        given = {split: list(read_pairs(path)) for split, path in self.files.items()}
        for split, pairs in given.items():
            if not any(pair.is_whole() for pair in pairs):
                raise InputError(f"{name_of(self.files[split])} has no pairs; write X<TAB>Y lines")
        self._refuse_bad_settings()
        with self.folder.claim(self._identity(given), settings=[]):
            labelled = {split: self._labelled(split, given[split]) for split in given}
            data = PairData.of(labelled, is_pretrained=bool(self.start.family))
            for text in data.notes:
                note(text)
            commands = [self._binarize(data), *self._train(len(data.splits["train"]))]
            self._report(data, commands)
        note(f"wrote {self.folder.report}")

    def _refuse_bad_settings(self) -> None:
        """Now, and not after the long work."""
        self._supervised_settings(pairs=1)
        if self.start.folder and self.start.folder.path.resolve() == self.folder.path.resolve():
            raise InputError("--start and --out are the same folder; use a new --out")
        if self.reward_updates and not self.folder.read_record().get("trained"):
            # These import torch, which takes seconds.
            from fairseq_para.entailment.oracle import class_names, class_order

            class_order(class_names(self.oracle), self.oracle)
            class_names(ModelChoice(self.similarity_model, "--similarity-model"))

    def _identity(self, given: dict[str, list[Pair]]) -> dict[str, object]:
        """All but the settings of the rewards, which may change until those have begun."""
        return {
            "data": {split: digest(pairs) for split, pairs in given.items()},
            "oracle": self.oracle.name,
            "oracle_labels": self.oracle.labels,
            "similarity_model": self.similarity_model,
            "int8": self.oracle.int8,
            "rewards": bool(self.reward_updates),
            "seed": self.seed,
            "flags": self._supervised_extra(),
            **self.start.identity(),
        }

    def _labelled(self, split: str, pairs: list[Pair]) -> tuple[str, list[Pair]]:
        name = name_of(self.files[split])
        if missing := sum(pair.is_whole() and not pair.relation for pair in pairs):
            note(f"{name}: {missing:,} pairs have no relation, so {self.oracle.name} labels them")
            out = self.folder.labelled / f"{split}-{digest([*pairs, self.oracle])[:12]}.tsv"
            device = "cpu" if "--cpu" in self.extra else None
            labelling = Labelling(
                self.files[split], lambda _: iter(pairs), self.oracle, device, True
            )
            labelling.write(out)
            pairs = [Pair(*line.split("\t")) for line in read_lines(out)]
        return name, pairs

    def _binarize(self, data: PairData) -> Command:
        text, data_bin = self.folder.text, self.folder.data_bin
        flags: Flags = {
            "--source-lang": "src",
            "--target-lang": "tgt",
            **{f"--{split}pref": text / split for split in data.splits},
            "--joined-dictionary": True,
            **self.start.dictionary_flags(),
            "--destdir": data_bin,
        }
        command = Command("preprocess", as_arguments(_PLUGIN_FLAGS | flags))
        if not (self.folder.read_record().get("binarized") and data_bin.exists()):
            shutil.rmtree(data_bin, ignore_errors=True)
            for split, pairs in data.splits.items():
                write_lines(text / f"{split}.src", (pair.source for pair in pairs))
                write_lines(text / f"{split}.tgt", (pair.target for pair in pairs))
                write_lines(data_bin / f"{split}.relation", (pair.relation for pair in pairs))
            command.run(self.folder.logs / "preprocess.log")
            self.folder.update_record(binarized=True)
        return command

    def _train(self, pairs: int) -> list[Command]:
        """Without rewards, the first stage's model is the folder's own."""
        first = ModelFolder(self.folder.supervised) if self.reward_updates else self.folder
        task, data_bin = PARAPHRASING, self.folder.data_bin
        settings = self._kept("supervised", self._supervised_settings(pairs), first)
        commands = [train_command(task, data_bin, first, settings)]
        train_once(commands[0], first)
        if self.reward_updates:
            settings = self._kept("rewards", self._reward_settings(pairs), self.folder)
            tuning = [*settings, "--finetune-from-model", str(first.best_checkpoint)]
            commands.append(train_command(task, data_bin, self.folder, tuning, log_interval=5))
            train_once(commands[1], self.folder)
            for numbered in self.folder.path.glob("checkpoint_[0-9]*_[0-9]*.pt"):
                numbered.unlink()
        if self.start.family:
            for stage in {first.path, self.folder.path}:
                keep_weights_only(ModelFolder(stage))
        return commands

    def _kept(self, stage: str, settings: list[str], its_folder: ModelFolder) -> list[str]:
        """The settings that a stage began with, which a later version's may differ from."""
        asked = [self.reward_updates, *self.extra] if stage == "rewards" else []
        if not its_folder.has_begun():
            self.folder.update_record(**{stage: {"asked": asked, "settings": settings}})
        begun = self.folder.read_record()[stage]
        if begun["asked"] != asked:
            raise InputError(
                f"{self.folder.path} holds a run that differs in its --reward-updates or flags "
                f"(it had {begun['asked']}); use a new --out"
            )
        return begun["settings"]

    def _supervised_extra(self) -> list[str]:
        return only_flags(self.extra, lambda flag: not flag.startswith("--erap-"))

    def _supervised_settings(self, pairs: int) -> list[str]:
        return paraphraser_settings(pairs, self.start, self.seed, self._supervised_extra())

    def _reward_settings(self, pairs: int) -> list[str]:
        flags: Flags = {
            "--max-update": max(1, self.reward_updates),
            "--erap-oracle": self.oracle.name,
            "--erap-oracle-labels": self.oracle.labels,
            "--erap-similarity-model": self.similarity_model,
            "--erap-int8": self.oracle.int8,
        }
        ours = as_arguments({flag: value for flag, value in flags.items() if value})
        theirs = only_flags(self.extra, lambda flag: not flag.startswith(_SUPERVISED_ONLY))
        return reward_settings(pairs, self.start, self.seed, [*ours, *theirs])

    def _report(self, data: PairData, commands: list[Command]) -> None:
        folder, log = self.folder, self.folder.logs / "generate.log"
        generate = generate_command(PARAPHRASING, folder, self.extra, "valid", {})
        log.unlink(missing_ok=True)
        generate.run(log)
        outputs = zip(data.splits["valid"], generated_outputs(read_lines(log)), strict=True)
        examples = [pair._replace(target=output) for pair, output in outputs]
        stages = [ModelFolder(folder.supervised), folder] if self.reward_updates else [folder]
        curves = [logs.learning_curves(read_lines(stage.logs / "train.log")) for stage in stages]
        html = paraphraser_report(
            folder.path.resolve().name,
            data.notes,
            supervised=curves[0],
            rewards=curves[1] if self.reward_updates else {},
            examples=examples[:: 1 + len(examples) // MAX_EXAMPLES],
            commands=[*map(str, [*commands, generate])],
        )
        write_lines(folder.report, [html])
