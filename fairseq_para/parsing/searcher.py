"""A model of `fit` that is ready to search. Threads take turns at it."""

from argparse import Namespace
from collections.abc import Sequence
from threading import Lock

import torch

from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.decoding.hypotheses import Hypothesis
from fairseq_para.decoding.limits import max_output_tokens
from fairseq_para.errors import InputError
from fairseq_para.files.reading import MAX_WORDS
from fairseq_para.parsing.confidence import Beam, Candidate
from fairseq_para.text.codec import TOKENS_A_WORD, domain_of, tagged
from fairseq_para.text.interface import Source
from fairseq_para.text.readings import PairReader
from fairseq_para.training.stored_model import StoredModel

MAX_TOKENS = TOKENS_A_WORD * MAX_WORDS


class Searcher:
    def __init__(self, stored: StoredModel, device: str | None = None) -> None:
        self._indexer, self._model = stored.build(device)
        self._codec, spans = self._indexer.codec, self._indexer.spans
        self.reader = PairReader.of_model(self._codec, spans.keywords if spans else ())
        self._max_tokens = max_output_tokens(stored.lexicon.longest_target)
        self._generators, self._turn = dict[int, TokenGenerator](), Lock()

    def __getstate__(self) -> dict[str, object]:
        """A lock cannot be copied."""
        return vars(self) | {"_generators": {}, "_turn": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _turn=Lock())

    def beams(self, texts: Sequence[str], size: int, domain: str) -> list[Beam]:
        """An empty text has no candidates."""
        sources = self._sources(texts, domain)
        found = zip(texts, sources, self._search(sources, size), strict=True)
        return [Beam(text, [self._candidate(x, y) for y in beam]) for text, x, beam in found]

    def outputs(self, texts: Sequence[str], size: int, domain: str) -> list[str]:
        """The first output of each of `beams`, with no other printed."""
        sources = self._sources(texts, domain)
        found = zip(sources, self._search(sources, size), strict=True)
        return [self._codec.decode(x, beam[0].tokens) if beam else "" for x, beam in found]

    def _sources(self, texts: Sequence[str], domain: str) -> list[Source]:
        self._check_domain(domain)
        return [self._source(text, domain, f"line {n}") for n, text in enumerate(texts, 1)]

    def _check_domain(self, domain: str) -> None:
        domains = getattr(self._codec, "domains", ())
        if domain and not domains:
            raise InputError("this model has no domains; leave out the domain")
        if domains and {domain, domain_of(domain)}.isdisjoint(domains):
            raise InputError(f"choose this model's --domain from {', '.join(domains)}")

    def _source(self, text: str, domain: str, place: str) -> Source:
        source = self._codec.encode_source(tagged(text, domain))
        if len(source) > MAX_TOKENS:
            raise InputError(
                f"{place}: {len(source):,} tokens, and the limit is {MAX_TOKENS:,}; split it"
            )
        return source

    def _search(self, sources: Sequence[Source], size: int) -> list[list[Hypothesis]]:
        with self._turn, torch.inference_mode():
            if size not in self._generators:
                flags = Namespace(beam=size, max_len_b=self._max_tokens)
                self._generators[size] = TokenGenerator([self._model], self._indexer, flags)
            return self._generators[size].decode_all(sources)

    def _candidate(self, source: Source, found: Hypothesis) -> Candidate:
        text = self._codec.decode(source, found.tokens)
        return Candidate(text, found.log_prob, found.length)
