"""A model of `fit` that is ready to search. Threads take turns at it."""

from argparse import Namespace
from collections.abc import Sequence
from threading import Lock

import torch

from fairseq_para.answering.beams import Beams
from fairseq_para.answering.hypotheses import Hypothesis
from fairseq_para.answering.limits import max_output_tokens
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.text.source import Source
from fairseq_para.training.stored_model import StoredModel


class Searcher:
    def __init__(self, stored: StoredModel, device: str | None = None) -> None:
        self._indexer, self._model = stored.build(device)
        self._max_tokens = max_output_tokens(stored.lexicon.longest_target)
        self._generators, self._turn = dict[int, TokenGenerator](), Lock()

    def __getstate__(self) -> dict[str, object]:
        """A lock cannot be copied."""
        return vars(self) | {"_generators": {}, "_turn": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _turn=Lock())

    @property
    def beams(self) -> Beams:
        return Beams(self._indexer.codec, self)

    def __call__(self, sources: Sequence[Source], size: int) -> list[list[Hypothesis]]:
        with self._turn, torch.inference_mode():
            if size not in self._generators:
                flags = Namespace(beam=size, max_len_b=self._max_tokens)
                self._generators[size] = TokenGenerator([self._model], self._indexer, flags)
            return self._generators[size].decode_all(sources)
