"""Searches or scores with a model's batches, and gives back a codec's parts.

A decoder of spans has a search of our own. Any other has fairseq's.
"""

import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict

import torch
from fairseq import utils
from fairseq.dataclass.configs import GenerationConfig
from fairseq.models import BaseFairseqModel
from fairseq.search import BeamSearch as PlainSearch
from torch import Tensor

from fairseq_para.answering.hypotheses import Hypothesis, distinct
from fairseq_para.answering.limits import BEAM, DECODING_BATCH
from fairseq_para.answering.search import BeamSearch, Path, likeliest
from fairseq_para.data.batches import Batch
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.model_task import ModelTask
from fairseq_para.decoding.flags import refuse_unsupported
from fairseq_para.decoding.search import LimitedSearch
from fairseq_para.decoding.span_search import TorchNetwork, choosing_as
from fairseq_para.decoding.stopping import PatientGenerator
from fairseq_para.errors import InputError
from fairseq_para.text.source import Tokens
from fairseq_para.values.alignment import Part

_USUAL_LENGTH = 48  # Longer sources go in smaller batches, which bounds the memory.
# Flags about tokens, which fairseq's generator would apply to shortened ones.
_HANDLED_HERE = {
    "min_len": 0,
    "match_source_len": False,
    "no_repeat_ngram_size": 0,
    "print_alignment": None,
}


class TokenGenerator:
    def __init__(self, models: Sequence[BaseFairseqModel], indexer: Indexer, args: object) -> None:
        """`args` holds any of the flags of fairseq-generate."""
        defaults = asdict(GenerationConfig())
        self.args = Namespace(**{key: getattr(args, key, defaults[key]) for key in defaults})
        refuse_unsupported(
            self.args,
            has_phrases=bool(indexer.codec.shortening.phrases),
            has_spans=bool(indexer.spans),
        )
        self.models, self.indexer, self.eos = models, indexer, indexer.eos
        self.max_steps = math.inf  # Ends outputs there, and unlike a limit changes no earlier word.
        self.needs_references = bool(self.args.score_reference or self.args.prefix_size)
        their_flags = Namespace(**vars(self.args) | _HANDLED_HERE)
        kind = None if self.args.sampling else PatientGenerator
        self._fairseq = ModelTask(indexer).build_generator(models, their_flags, seq_gen_cls=kind)
        if self.args.score_reference:
            return
        search, words = self._fairseq.search, indexer.target
        if indexer.spans:
            self._network = TorchNetwork(models, indexer, self.args.temperature)
            choose = likeliest if type(search) is PlainSearch else choosing_as(search)
            self._ours = BeamSearch(self._network, indexer.well_formed, self.args.beam, choose)
        else:
            self._fairseq.search = LimitedSearch(search, words, self.args.no_repeat_ngram_size)

    @torch.no_grad()
    def decode(
        self, sources: Sequence[Tokens], references: Sequence[Sequence[Part]] | None = None
    ) -> list[list[Hypothesis]]:
        """The hypotheses for each source, best first."""
        if self.indexer.spans and not self.args.score_reference:
            return [*map(self._ranked, self._search_spans(sources))]
        batch = self.indexer.batch(sources, references)
        device = next(self.models[0].parameters()).device
        batch = utils.apply_to_sample(lambda tensor: tensor.to(device), batch)
        if self.args.score_reference:
            return self._score(batch, sources, references)
        return [*map(self._ranked, self._search(batch, sources))]

    def decode_all(self, sources: Sequence[Tokens]) -> list[list[Hypothesis]]:
        """`decode` in batches of similar length. An empty source has no hypothesis."""
        beams: list[list[Hypothesis]] = [[] for _ in sources]
        # fairseq's own LSTM needs the longest source first.
        order = sorted((i for i, x in enumerate(sources) if x), key=lambda i: -len(sources[i]))
        most = DECODING_BATCH * BEAM // max(BEAM, self.args.beam)
        while order:
            size = max(1, most * _USUAL_LENGTH // max(_USUAL_LENGTH, len(sources[order[0]])))
            rows, order = order[:size], order[size:]
            for row, found in zip(rows, self.decode([sources[row] for row in rows]), strict=True):
                beams[row] = found
        return beams

    def score_of(self, hypothesis: Hypothesis) -> float:
        return hypothesis.score(0 if self.args.unnormalized else self.args.lenpen)

    def _score(
        self, batch: Batch, sources: Sequence[Tokens], references: Sequence[Sequence[Part]] | None
    ) -> list[list[Hypothesis]]:
        if references is None:
            raise InputError("--score-reference needs fairseq-generate and a split with targets")
        scored = self._fairseq.generate(self.models, batch)
        results = []
        for (found,), source, reference in zip(scored, sources, references, strict=True):
            hypothesis = self._read(found, found["attention"], source)
            hypothesis.parts = list(reference)  # Even a word that was scored as <unk>.
            results.append([hypothesis])
        return results

    def _search_spans(self, sources: Sequence[Tokens]) -> list[list[Hypothesis]]:
        def read(path: Path, source: Tokens) -> Hypothesis:
            attention = self._network.attention(source, path.ids) if shows_attention else None
            return Hypothesis(path.ids[1:], path.log_probs, source, self.indexer.reader, attention)

        least, most = self._limits(torch.tensor([len(source) + 1 for source in sources]))
        limits, shows_attention = torch.stack([least, most], 1).tolist(), self.args.print_alignment
        beams = zip(self._ours(sources, limits, self.max_steps), sources, strict=True)
        return [[read(path, source) for path in beam] for beam, source in beams]

    def _search(self, batch: Batch, sources: Sequence[Tokens]) -> list[list[Hypothesis]]:
        least, most = self._limits(batch["net_input"]["src_lengths"])
        copy_ids = batch["net_input"].get("copy_ids")
        extended = 0 if copy_ids is None else copy_ids.size(1)
        self._fairseq.search.begin_batch(least, most, extended)
        self._fairseq.vocab_size = len(self.indexer.target) + extended
        self._fairseq.max_len_a = 0
        self._fairseq.max_len_b = int(max(1, min(int(most.max()), self.max_steps)))
        prefix = self._prefix(batch["target"], least, most) if "target" in batch else None
        beams = self._fairseq.generate(self.models, batch, prefix_tokens=prefix)
        return [
            [
                self._read(x, x["attention"].T if x["attention"].numel() else None, source)
                for x in beam
            ]
            for beam, source in zip(beams, sources, strict=True)
        ]

    def _read(
        self, found: dict[str, Tensor], attention: Tensor | None, source: Tokens
    ) -> Hypothesis:
        ids, log_probs = found["tokens"].tolist(), found["positional_scores"].tolist()
        return Hypothesis(ids, log_probs, source, self.indexer.reader, attention)

    def _limits(self, source_lengths: Tensor) -> tuple[Tensor, Tensor]:
        args = self.args
        if args.match_source_len:
            return source_lengths - 1, source_lengths - 1
        least = torch.full_like(source_lengths, args.min_len)
        return least, (args.max_len_a * source_lengths + args.max_len_b).long().maximum(least)

    def _prefix(self, target: Tensor, least: Tensor, most: Tensor) -> Tensor:
        """The forced start of each output, with padding where it would break a limit."""
        prefix = target[:, : self.args.prefix_size]
        steps = torch.arange(prefix.size(1), device=prefix.device)
        ends_early = (prefix == self.eos) & (steps < least[:, None])
        return prefix.masked_fill(ends_early | (steps >= most[:, None]), self.indexer.pad)

    def _ranked(self, beam: list[Hypothesis]) -> list[Hypothesis]:
        ranked = sorted(beam, key=self.score_of, reverse=True)
        return ranked if self.args.sampling else distinct(ranked)
