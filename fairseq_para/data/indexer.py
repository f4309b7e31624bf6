"""Turns words into the ids that a model sees, and back.

Stored text is spelled (see `dictionary`). A model sees it *folded*: one position for each source
word, phrases or segments in the target, and a slot for each unknown word that can be copied (see
`copying`).
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.data.dictionary import to_text
from fairseq_para.modules.char_ngrams import grams_of
from fairseq_para.text.phrases import Shortener
from fairseq_para.text.segments import FrameShortener, expand

Words = Sequence[str]


def pad_rows(rows: Sequence[list[int]], pad: int) -> Tensor:
    width = max(map(len, rows))
    return torch.from_numpy(np.array([row + [pad] * (width - len(row)) for row in rows], np.int64))


def _without(dictionary: Dictionary, names: Collection[str]) -> Dictionary:
    kept, left_out = Dictionary(), set(names)
    for index in range(dictionary.nspecial, len(dictionary)):
        if dictionary[index] not in left_out:
            kept.add_symbol(dictionary[index], dictionary.count[index])
    return kept


class Indexer:
    # Batches of like lengths waste little padding, but a strict order would repeat them each epoch.
    length_jitter = 1.0

    def __init__(
        self,
        source: Dictionary,
        target: Dictionary,
        phrases: Sequence[str],
        names: Collection[str] = (),
        own_words: Collection[str] = (),
    ) -> None:
        """Decoders can copy `names` but not write them. Given `own_words`, the `phrases` are the
        segments of `frames`."""
        self.target = _without(target, names)
        for phrase in phrases:
            self.target.add_symbol(phrase)
        # Models that share their embeddings insist on one dictionary.
        self.source = self.target if source == target and not names else source
        self.paraphrase = _without(source, names) if names else self.source
        self.phrases = list(phrases)
        self.frames = FrameShortener(phrases, own_words) if own_words else None
        self.pad, self.eos, self.unk = source.pad(), source.eos(), source.unk()
        self._join_phrases = Shortener(() if own_words else phrases)
        # What the models need, which `ModelTask` settles as it builds them.
        self.copies: bool | None = None
        self.gives_texts = self.gives_grams = self.keeps_stored_names = False

    def batch(self, sources: Sequence[Words], targets: Sequence[Words] | None) -> dict[str, Any]:
        """A batch as fairseq's criterions and generators take it."""
        short = None if targets is None else [*map(self.shorten, sources, targets)]
        return self.batch_short(sources, short)

    def batch_short(
        self, sources: Sequence[Words], short: Sequence[Words] | None
    ) -> dict[str, Any]:
        """The same, from targets that `shorten` gave."""
        net_input = self._encoder_input(sources)
        if self.copies:
            net_input["copy_ids"] = self._copy_ids(sources, self.target)
        batch: dict[str, Any] = {"net_input": net_input, "nsentences": len(sources)}
        if short is not None:
            batch |= self._outputs(sources, short, self.target)
            net_input["prev_output_tokens"] = batch.pop("prev_output_tokens")
        return batch

    def batch_paraphrases(
        self, sources: Sequence[Words], paraphrases: Sequence[Words], read: Sequence[Words] = ()
    ) -> dict[str, Any] | None:
        """The paraphrases as output and as encoder input, for the `rows` that have one.

        The encoder gets `read` in their place, if that is given.
        """
        rows = [row for row, paraphrase in enumerate(paraphrases) if paraphrase]
        if not rows:
            return None
        paired, present = ([side[row] for row in rows] for side in (sources, paraphrases))
        return {
            "rows": torch.tensor(rows),
            "copy_ids": self._copy_ids(sources, self.paraphrase)[rows] if self.copies else None,
            **self._encoder_input([read[row] for row in rows] if read else present),
            **self._outputs(paired, present, self.paraphrase),
        }

    def expand(self, tokens: Sequence[int], source: Words) -> list[list[str]]:
        """The words that each id of one output stands for."""
        slots = len(self.target)
        return expand([source[i - slots] if i >= slots else self.target[i] for i in tokens])

    def shorten(self, source: Words, target: Words) -> Words:
        return self.frames(source, target) if self.frames else self._join_phrases(target)

    def _encoder_input(self, sources: Sequence[Words]) -> dict[str, Any]:
        rows = [[*map(self.source.index, source), self._end_of(source)] for source in sources]
        lengths = torch.tensor([len(row) for row in rows])
        batch: dict[str, Any] = {"src_tokens": pad_rows(rows, self.pad), "src_lengths": lengths}
        if self.gives_texts:
            batch["texts"] = [*map(to_text, sources)]
        if self.gives_grams:
            batch["grams"] = grams_of([*map(to_text, sources)])
        return batch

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
