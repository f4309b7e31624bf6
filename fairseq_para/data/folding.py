"""Turns words into the ids that a model sees, and back.

Stored text is spelled (see `dictionary`). A model sees it *folded*: one position for each source
word, phrases in the target, and a slot for each unknown word that can be copied (see `copying`).
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.corpora.phrases import Shortener, words_of

Words = Sequence[str]


def pad_rows(rows: Sequence[list[int]], pad: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [pad] * (width - len(row)) for row in rows])


class Folding:
    def __init__(self, source: Dictionary, target: Dictionary, phrases: Sequence[str]) -> None:
        self.target = deepcopy(target)
        for phrase in phrases:
            self.target.add_symbol(phrase)
        # Models that share their embeddings insist on one dictionary.
        self.source = self.target if source == target else source
        self.phrases = list(phrases)
        self.copies: bool | None = None  # Until `FoldedTask` builds a model.
        self.pad, self.eos, self.unk = source.pad(), source.eos(), source.unk()
        self._shorten = Shortener(phrases)

    def fold(self, sources: Sequence[Words], targets: Sequence[Words] | None) -> dict[str, Any]:
        """A batch as fairseq's criterions and generators take it."""
        net_input = self._encoder_input(sources)
        if self.copies:
            net_input["copy_ids"] = self._copy_ids(sources, self.target)
        batch: dict[str, Any] = {"net_input": net_input, "nsentences": len(sources)}
        if targets is not None:
            batch |= self._outputs(sources, [self._shorten(row) for row in targets], self.target)
            net_input["prev_output_tokens"] = batch.pop("prev_output_tokens")
        return batch

    def fold_paraphrases(
        self, sources: Sequence[Words], paraphrases: Sequence[Words]
    ) -> dict[str, Any] | None:
        """The paraphrases as encoder input and as output, for the `rows` that have one."""
        rows = [row for row, paraphrase in enumerate(paraphrases) if paraphrase]
        if not rows:
            return None
        present = [paraphrases[row] for row in rows]
        return {
            "rows": torch.tensor(rows),
            "copy_ids": self._copy_ids(sources, self.source)[rows] if self.copies else None,
            **self._encoder_input(present),
            **self._outputs([sources[row] for row in rows], present, self.source),
        }

    def unfold(self, token: int, source: Words) -> list[str]:
        """The words that one output id stands for."""
        if token >= len(self.target):
            return [source[token - len(self.target)]]
        return words_of(self.target[token])

    def _encoder_input(self, sources: Sequence[Words]) -> dict[str, Tensor]:
        rows = [[*map(self.source.index, source), self._end_of(source)] for source in sources]
        lengths = torch.tensor([len(row) for row in rows])
        return {"src_tokens": pad_rows(rows, self.pad), "src_lengths": lengths}

    def _end_of(self, source: Words) -> int:
        return self.eos

    def _copy_ids(self, sources: Sequence[Words], vocabulary: Dictionary) -> Tensor:
        rows = [[*self._ids(source, source, vocabulary), self.pad] for source in sources]
        return pad_rows(rows, self.pad)

    def _outputs(
        self, sources: Sequence[Words], outputs: Sequence[Words], vocabulary: Dictionary
    ) -> dict[str, Any]:
        rows = [self._ids(*pair, vocabulary) for pair in zip(outputs, sources, strict=True)]
        return {
            "prev_output_tokens": pad_rows([[self.eos, *row] for row in rows], self.pad),
            "target": pad_rows([[*row, self.eos] for row in rows], self.pad),
            "ntokens": sum(len(row) + 1 for row in rows),
        }

    def _ids(self, words: Words, source: Words, vocabulary: Dictionary) -> list[int]:
        def slot(word: str) -> int:
            can_copy = self.copies and word in source
            return len(vocabulary) + source.index(word) if can_copy else self.unk

        known = vocabulary.indices
        return [known[word] if word in known else slot(word) for word in words]
