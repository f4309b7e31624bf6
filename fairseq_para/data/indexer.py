"""Turns a codec's tokens into a model's batches, and its output ids back into tokens.

A token outside the vocabulary that the source has gets an id of the *extended vocabulary* (see
`modules.copying`).
"""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.answering.hypotheses import Reader
from fairseq_para.answering.well_formed import WellFormed
from fairseq_para.codec.interface import Codec
from fairseq_para.codec.spans import SpanRules
from fairseq_para.data.batches import Batch, NetInput, Paraphrases
from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.modules.char_ngrams import grams_of
from fairseq_para.text.source import Tokens, to_text
from fairseq_para.text.spelling import Spelling
from fairseq_para.text.tokens import as_typed
from fairseq_para.values.alignment import Aligned, Part


def pad_rows(rows: Sequence[list[int]], pad: int) -> Tensor:
    width = max(map(len, rows))
    return torch.from_numpy(np.array([row + [pad] * (width - len(row)) for row in rows], np.int64))


def _without(dictionary: Dictionary, tokens: Collection[str]) -> Dictionary:
    kept, left_out = word_dictionary([]), set(tokens)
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
        codec: Codec,
        only_copied: Collection[str] = (),
        spans: SpanRules | None = None,
    ) -> None:
        """Decoders cannot write what is `only_copied`. With `spans`, targets hold pointers."""
        self.codec, self.target, self.spans = codec, _without(target, only_copied), spans
        for phrase in codec.shortening.phrases:
            self.target.add_symbol(phrase)
        # Models that share their embeddings insist on one dictionary.
        self.source = self.target if source == target and not only_copied else source
        self.paraphrase = _without(source, only_copied) if only_copied else self.source
        self.pad, self.eos, self.unk = source.pad(), source.eos(), source.unk()
        # What the models need, which `ModelTask` settles as it builds them.
        self.copies: bool | None = None
        self.spelling: Spelling | None = None
        self.gives_texts = self.keeps_stored_values = False

    def batch(self, sources: Sequence[Tokens], targets: Sequence[Sequence[Part]] | None) -> Batch:
        """As fairseq's criterions and generators take it."""
        rows = map(Aligned, sources, targets or ())
        return self.batch_short(sources, targets and [*map(self.codec.shortening, rows)])

    def batch_short(
        self, sources: Sequence[Tokens], short: Sequence[Sequence[Part]] | None
    ) -> Batch:
        """The same, from targets that are already shortened."""
        net_input = self._encoder_input(sources)
        if self.copies:
            net_input["copy_ids"] = self._target_copy_ids(sources)
        batch = Batch(net_input=net_input, nsentences=len(sources))
        if short is not None:
            outputs = self._outputs([*map(self._target_ids, short, sources)])
            net_input["prev_output_tokens"], batch["target"], batch["ntokens"] = outputs
        return batch

    def batch_paraphrases(
        self, sources: Sequence[Tokens], paraphrases: Sequence[Tokens], read: Sequence[Tokens] = ()
    ) -> Paraphrases | None:
        """The paraphrases as output and as encoder input, for the `rows` that have one.

        The encoder gets the sentences of `read` in their place, if that is given.
        """
        rows = [row for row, paraphrase in enumerate(paraphrases) if paraphrase]
        if not rows:
            return None
        present = [paraphrases[row] for row in rows]
        ids = [self._ids(paraphrases[row], sources[row], self.paraphrase) for row in rows]
        previous, target, count = self._outputs(ids)
        return {
            **self._encoder_input(read or present),
            "rows": torch.tensor(rows),
            "copy_ids": self._copy_ids(sources, self.paraphrase)[rows] if self.copies else None,
            "prev_output_tokens": previous,
            "target": target,
            "ntokens": count,
        }

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.target.symbols, bool(self.spans), self.codec.shortening.has_segments)

    @cached_property
    def well_formed(self) -> WellFormed:
        return WellFormed(self.target.symbols, self.spans.structure if self.spans else None)

    def _encoder_input(self, sources: Sequence[Tokens]) -> NetInput:
        rows = [[*map(self.source.index, source), self._end_of(source)] for source in sources]
        lengths = torch.tensor([len(row) for row in rows])
        batch = NetInput(src_tokens=pad_rows(rows, self.pad), src_lengths=lengths)
        if self.gives_texts:
            batch["texts"] = [to_text(map(as_typed, source)) for source in sources]
        if self.spelling:
            batch["grams"] = grams_of(sources, self.spelling)
        return batch

    def _end_of(self, source: Tokens) -> int:
        return self.eos

    def _copy_ids(self, sources: Sequence[Tokens], vocabulary: Dictionary) -> Tensor:
        rows = [[*self._ids(source, source, vocabulary), self.pad] for source in sources]
        return pad_rows(rows, self.pad)

    def _target_copy_ids(self, sources: Sequence[Tokens]) -> Tensor:
        if not self.spans:
            return self._copy_ids(sources, self.target)
        size = len(self.target)
        return pad_rows([[*range(size, size + len(x)), self.pad] for x in sources], self.pad)

    def _target_ids(self, target: Sequence[Part], source: Tokens) -> list[int]:
        if not self.spans:
            return self._ids(Aligned(source, target).tokens(), source, self.target)
        size, ids = len(self.target), []
        for part in target:
            ids += (
                [self.target.index(part)]
                if isinstance(part, str)
                else [size + part.start, size + part.end - 1]
            )
        return ids

    def _outputs(self, rows: Sequence[list[int]]) -> tuple[Tensor, Tensor, int]:
        """The decoder's inputs, its targets, and the number of those."""
        return (
            pad_rows([[self.eos, *row] for row in rows], self.pad),
            pad_rows([[*row, self.eos] for row in rows], self.pad),
            sum(len(row) + 1 for row in rows),
        )

    def _ids(self, words: Tokens, source: Tokens, vocabulary: Dictionary) -> list[int]:
        def extended(word: str) -> int:
            can_copy = self.copies and word in source
            return len(vocabulary) + source.index(word) if can_copy else self.unk

        known = vocabulary.indices
        return [known[word] if word in known else extended(word) for word in words]
