"""What `fairseq_para.load` returns."""

import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

import torch

import fairseq_para.plugin  # noqa: F401
from fairseq_para import defaults
from fairseq_para.corpora.text import clean
from fairseq_para.data.dictionary import to_symbol, to_text, word_dictionary
from fairseq_para.data.folded_task import FoldedTask
from fairseq_para.data.folding import Folding
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.errors import InputError
from fairseq_para.tasks.lexicon import Lexicon, read_checkpoint
from fairseq_para.workflows.model_folder import ModelFolder


class Predictor:
    def __init__(self, path: str | os.PathLike[str], device: str | None = None) -> None:
        checkpoint = _checkpoint_in(Path(path))
        state = read_checkpoint(checkpoint)
        lexicon = Lexicon.from_state(state.get("task_state", {}), checkpoint)
        source, target = map(word_dictionary, (lexicon.source_words, lexicon.target_words))
        self._folding = Folding(source, target, lexicon.phrases)
        self._max_words = defaults.max_output_words(lexicon.longest_target)
        self._model = FoldedTask(self._folding).build_model(state["cfg"].model, True)
        self._model.load_state_dict(state["model"])
        self._model.make_generation_fast_()
        try:
            self._model.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        except (AssertionError, RuntimeError) as error:
            raise InputError(f"cannot use the device {device!r}: {error}") from error

    def predict(self, lines: Iterable[str], *, beam: int = defaults.BEAM) -> list[str]:
        """One output for each line, in order. An empty line gives an empty output."""
        if isinstance(lines, str):
            raise TypeError("predict takes a list of lines; write predict([line])")
        if beam < 1:
            raise InputError(f"the beam must be at least 1, not {beam}")
        sources = [
            [*map(to_symbol, clean(line, f"line {number}").split())]
            for number, line in enumerate(lines, 1)
        ]
        flags = Namespace(beam=beam, max_len_b=self._max_words)
        generator = WordGenerator([self._model], self._folding, flags)
        outputs = [""] * len(sources)
        order = sorted(
            (i for i, source in enumerate(sources) if source), key=lambda i: len(sources[i])
        )
        for start in range(0, len(order), defaults.DECODING_BATCH):
            batch = order[start : start + defaults.DECODING_BATCH]
            for index, found in zip(
                batch, generator.decode([sources[i] for i in batch]), strict=True
            ):
                outputs[index] = to_text(found[0].words)
        return outputs


def _checkpoint_in(path: Path) -> Path:
    if path.is_file():
        return path
    folder = ModelFolder(path)
    folder.read_record()  # Refuses a folder from a later version.
    if not folder.best_checkpoint.exists():
        raise InputError(f"{path} has no checkpoint_best.pt; give a folder that fit has written")
    return folder.best_checkpoint
