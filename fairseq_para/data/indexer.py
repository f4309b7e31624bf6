"""Turns a codec's tokens into a model's batches, and its output ids back into tokens.

A token outside the vocabulary that the source has gets an id of the *extended vocabulary* (see
`modules.copying`).
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.data.batches import Batch, NetInput, Paraphrases
from fairseq_para.data.well_formed import WellFormed
from fairseq_para.modules.char_ngrams import grams_of
from fairseq_para.text.interface import Codec, Tokens, to_text
from fairseq_para.text.segments import expand
from fairseq_para.text.spans import SpanRules
from fairseq_para.text.tokens import as_typed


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
        codec: Codec,
        names: Collection[str] = (),
        spans: SpanRules | None = None,
    ) -> None:
        """Decoders can copy `names` but not write them. With `spans`, targets hold pointers."""
        self.codec, self.target, self.spans = codec, _without(target, names), spans
        for phrase in codec.shortening.phrases:
            self.target.add_symbol(phrase)
        # Models that share their embeddings insist on one dictionary.
        self.source = self.target if source == target and not names else source
        self.paraphrase = _without(source, names) if names else self.source
        self.pad, self.eos, self.unk = source.pad(), source.eos(), source.unk()
        # What the models need, which `ModelTask` settles as it builds them.
        self.copies: bool | None = None
        self.gives_texts = self.gives_grams = self.keeps_stored_names = False

    def batch(self, sources: Sequence[Tokens], targets: Sequence[Tokens] | None) -> Batch:
        """As fairseq's criterions and generators take it."""
        short = None if targets is None else [*map(self.codec.shortening, sources, targets)]
        return self.batch_short(sources, short)

    def batch_short(self, sources: Sequence[Tokens], short: Sequence[Tokens] | None) -> Batch:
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

    def expand(self, ids: Sequence[int], source: Tokens) -> list[list[str]]:
        """The tokens that each id of one output stands for."""
        size, start, groups = len(self.target), None, list[list[str]]()
        for index in ids:
            if index < size:
                groups.append([self.target[index]])
            elif self.spans and start is None:
                groups.append([])
                start = index - size
            else:
                groups.append(
                    [*source[index - size if start is None else start : index - size + 1]]
                )
                start = None
        if not self.codec.shortening.phrases:
            return groups
        pieces = iter(expand([token for group in groups for token in group]))
        return [[x for piece in islice(pieces, len(group)) for x in piece] for group in groups]

    @cached_property
    def well_formed(self) -> WellFormed | None:
        structure = self.spans.structure if self.spans else None
        return WellFormed(structure, self.target) if structure else None

    def _encoder_input(self, sources: Sequence[Tokens]) -> NetInput:
        rows = [[*map(self.source.index, source), self._end_of(source)] for source in sources]
        lengths = torch.tensor([len(row) for row in rows])
        batch = NetInput(src_tokens=pad_rows(rows, self.pad), src_lengths=lengths)
        if self.gives_texts:
            batch["texts"] = [to_text(map(as_typed, source)) for source in sources]
        if self.gives_grams:
            batch["grams"] = grams_of(sources)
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

    def _target_ids(self, target: Tokens, source: Tokens) -> list[int]:
        if not self.spans:
            return self._ids(target, source, self.target)
        size, ids = len(self.target), []
        for part in self.spans.parts(source, target):
            ids += (
                [self.target.index(part)]
                if isinstance(part, str)
                else [size + part[0], size + part[1] - 1]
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
