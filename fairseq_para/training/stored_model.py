"""A trained model as it lies on disk: in a model folder, or as one checkpoint file."""

import os
from dataclasses import replace
from pathlib import Path

import torch
from fairseq.models import BaseFairseqModel

import fairseq_para.plugin  # noqa: F401
from fairseq_para.answering.project import Project
from fairseq_para.codec.words import WordCodec
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.lexicon import Lexicon, task_of
from fairseq_para.data.model_task import ModelTask
from fairseq_para.errors import InputError
from fairseq_para.patches.checkpoints import read_checkpoint
from fairseq_para.pretrained.choices import FAST_ORACLE, ModelChoice
from fairseq_para.pretrained.loading import choose_device
from fairseq_para.progress import note
from fairseq_para.registered import PARAPHRASING
from fairseq_para.text.subwords import Subwords
from fairseq_para.training.model_folder import ModelFolder

# The entries of a checkpoint that `fit` adds at its end.
CALIBRATION, PROJECT = "para_calibration", "para_project"


class StoredModel:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        is_file = Path(path).is_file()
        folder = ModelFolder(Path(path).parent if is_file else Path(path))
        record = folder.read_record()
        self.checkpoint = Path(path) if is_file else folder.best_checkpoint
        if not self.checkpoint.exists():
            raise InputError(
                f"{path} has no checkpoint_best.pt; give the folder that holds the trained model"
            )
        # A paraphraser's first stage lies in the folder of the whole run.
        whole = ModelFolder(folder.path.absolute().parent)
        is_stage = whole.supervised == folder.path.absolute() and "run" not in record
        self._run = (whole.read_record() if is_stage else record).get("run", {})
        if self._run and not (is_file or record.get("trained")):
            note(f"warning: training in {path} has not finished; this is its best model so far")
        self._state = read_checkpoint(self.checkpoint)
        self.task_state = self._state.get("task_state", {})
        self.calibration = self._state.get(CALIBRATION, {})
        self.project = Project(**self._state.get(PROJECT, {}))
        self.lexicon = self._with_stages_of(folder, Lexicon.from_state(self.task_state, path))
        self.is_paraphraser = task_of(self.task_state) == PARAPHRASING

    def _with_stages_of(self, folder: ModelFolder, lexicon: Lexicon) -> Lexicon:
        """Format 2 kept domains and subwords beside the checkpoint."""
        if not isinstance(lexicon.codec, WordCodec):
            return lexicon
        kind, subwords = self._run.get("subwords"), None
        if kind:
            if not folder.subwords.exists():
                raise InputError(f"{folder.subwords} is gone; restore it, or train again")
            subwords = Subwords.of(kind, folder.subwords.read_bytes())
        codec = replace(lexicon.codec, domains=self._run.get("domains", []), subwords=subwords)
        return replace(lexicon, codec=codec)

    def fitted_with(self, name: str) -> str | None:
        """The oracle, oracle_labels or similarity_model of its rewards, or else of its folder."""
        return getattr(self._state["cfg"].criterion, f"erap_{name}", None) or self._run.get(name)

    def oracle(self, name: str | None, labels: str | None, int8: bool) -> ModelChoice:
        """The one that it was fitted with, unless another is named."""
        if not name:
            name = self.fitted_with("oracle") or FAST_ORACLE
            labels = labels or self.fitted_with("oracle_labels")
        return ModelChoice(name, "--oracle", labels, int8)

    def build(self, device: str | None) -> tuple[Indexer, BaseFairseqModel]:
        task = ModelTask(self.lexicon.indexer(), self.task_state.get("pretrained"))
        with torch.random.fork_rng(devices=[]):  # The caller's random numbers stay as they were.
            model = task.build_model(self._state["cfg"].model, True)
        model.load_state_dict(self._state.pop("model"))  # Or the weights would be held twice.
        model.make_generation_fast_()
        return task.indexer, model.to(choose_device(device))
