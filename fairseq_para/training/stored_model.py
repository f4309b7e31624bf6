"""A trained model as it lies on disk: in a model folder, or as one checkpoint file."""

import os
from pathlib import Path
from typing import Any

from fairseq.data import Dictionary

import fairseq_para.plugin  # noqa: F401
from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.model_task import ModelTask
from fairseq_para.errors import InputError
from fairseq_para.patches.checkpoints import read_checkpoint
from fairseq_para.pretrained.choices import ORACLE, ModelChoice
from fairseq_para.pretrained.loading import choose_device
from fairseq_para.registered import PARAPHRASING
from fairseq_para.tasks.lexicon import Lexicon, task_of
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.model_text import ModelText


class StoredModel:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        checkpoint, self._run = Path(path), dict[str, Any]()
        if not checkpoint.is_file():
            folder = ModelFolder(Path(path))
            checkpoint, self._run = folder.best_checkpoint, folder.read_record().get("run", {})
        beside = ModelFolder(checkpoint.parent)
        self.text = ModelText.of_run(beside.read_record().get("run", {}), beside.subwords)
        if not checkpoint.exists():
            raise InputError(
                f"{path} has no checkpoint_best.pt; give the folder that holds the trained model"
            )
        self.checkpoint, self._state = checkpoint, read_checkpoint(checkpoint)
        self.task_state = self._state.get("task_state", {})
        self.lexicon = Lexicon.from_state(self.task_state, checkpoint)
        self.is_paraphraser = task_of(self.task_state) == PARAPHRASING

    def dictionaries(self) -> tuple[Dictionary, Dictionary]:
        lexicon = self.lexicon
        return word_dictionary(lexicon.source_words), word_dictionary(lexicon.target_words)

    def fitted_with(self, name: str) -> str | None:
        """The oracle, oracle_labels or similarity_model of its rewards, or else of its folder."""
        return getattr(self._state["cfg"].criterion, f"erap_{name}", None) or self._run.get(name)

    def oracle(self, name: str | None, labels: str | None, int8: bool) -> ModelChoice:
        """The one that it was fitted with, unless another is named."""
        if not name:
            name = self.fitted_with("oracle") or ORACLE
            labels = labels or self.fitted_with("oracle_labels")
        return ModelChoice(name, "--oracle", labels, int8)

    def build(self, indexer: Indexer, device: str | None) -> Any:
        task = ModelTask(indexer, self.task_state.get("pretrained"))
        model = task.build_model(self._state["cfg"].model, True)
        model.load_state_dict(self._state.pop("model"))  # Or the weights would be held twice.
        model.make_generation_fast_()
        return model.to(choose_device(device))
