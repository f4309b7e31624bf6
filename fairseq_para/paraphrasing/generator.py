"""A stored paraphraser's model: the drafts that it writes, before anything checks them."""

from argparse import Namespace
from collections.abc import Iterable, Sequence

import torch

from fairseq_para.data.pieces import PieceIndexer
from fairseq_para.data.relations import RelationIndexer
from fairseq_para.datasets.splits import SEED
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.decoding.hypotheses import Hypothesis
from fairseq_para.decoding.limits import BEAM, PARAPHRASE_LENGTH
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import parse_relation
from fairseq_para.errors import InputError
from fairseq_para.files.reading import clean
from fairseq_para.paraphrasing.sampling import NUCLEUS
from fairseq_para.rewards.ranking import Draft
from fairseq_para.text.interface import Source
from fairseq_para.training.stored_model import StoredModel

_NEVER_UNKNOWN = 50  # The penalty, in nats, for writing <unk>.

Search = dict[str, float]  # Flags of fairseq-generate.


class ParaphraseGenerator:
    def __init__(self, stored: StoredModel, device: str | None) -> None:
        indexer, self._model = stored.build(device)
        if not isinstance(indexer, RelationIndexer):
            raise InputError(f"{stored.checkpoint} was not trained to paraphrase; use predict")
        self._indexer = indexer
        self.device = next(self._model.parameters()).device

    def sources(self, lines: Iterable[str], relation: str | Sequence[str]) -> list[Source]:
        if isinstance(lines, str):
            raise TypeError("paraphrase takes a list of lines; write paraphrase([line], ...)")
        lines = list(lines)
        relations = [relation] * len(lines) if isinstance(relation, str) else relation
        if len(relations) != len(lines):
            raise InputError(f"{len(lines):,} lines need as many relations, not {len(relations):,}")
        sources = []
        for number, (line, name) in enumerate(zip(lines, relations, strict=True), 1):
            if not isinstance(line, str):
                raise InputError(f"line {number} is {line!r}, not a string")
            text = clean(line, place := f"line {number}")
            source = self._indexer.request(text, text and parse_relation(name, place))
            sources.append(source if self._indexer.fits(source) else self._indexer.request(""))
        return sources

    def unless_foreign(self, source: Source) -> Source:
        """Of mostly unknown words the model writes nonsense, which an oracle may well confirm."""
        return source if self._indexer.knows(source) else self._indexer.request("")

    def searches(self, samples: int) -> tuple[Search, Search]:
        """The search to try first, and the one for the sentences that it fails."""
        if samples < 1:
            raise InputError(f"the number of samples must be at least 1, not {samples}")
        sampling = {"beam": samples, "sampling": True, "sampling_topp": NUCLEUS}
        if isinstance(self._indexer, PieceIndexer):  # Its samples are dear, and its beam is good.
            return {"beam": min(samples, BEAM)}, sampling
        # A sure model samples the same few outputs again and again, where a beam must differ.
        return sampling, {"beam": samples}

    def write(self, sources: Sequence[Source], search: Search, seed: int) -> list[list[Draft]]:
        """Each source's distinct outputs, likeliest first."""
        flags = Namespace(**search, **PARAPHRASE_LENGTH, unkpen=_NEVER_UNKNOWN)
        with torch.random.fork_rng(devices=[self.device] * (self.device.type == "cuda")):
            torch.manual_seed(seed)
            beams = TokenGenerator([self._model], self._indexer, flags).decode_all(sources)
        return [*map(self._distinct_drafts, sources, beams)]

    def likeliest(self, sources: Sequence[Source]) -> list[str]:
        beams = self.write(sources, {"beam": BEAM}, SEED)
        return [drafts[0].pair.target if drafts else "" for drafts in beams]

    def _distinct_drafts(self, source: Source, beam: Sequence[Hypothesis]) -> list[Draft]:
        drafts: dict[Pair, Draft] = {}
        for found in beam:
            pair = Pair(
                source.text, self._indexer.codec.decode(source, found.tokens), source.relation
            )
            drafts.setdefault(pair, Draft(pair, float(found.log_probs.sum())))
        return list(drafts.values())
