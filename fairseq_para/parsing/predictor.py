"""What `fairseq_para.load` returns for a model of `fit`."""

from argparse import Namespace
from collections.abc import Iterable, Sequence

from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.decoding.limits import BEAM, max_output_tokens
from fairseq_para.errors import InputError
from fairseq_para.files.reading import MAX_WORDS, trimmed
from fairseq_para.text.codec import TOKENS_A_WORD, domain_of, tagged
from fairseq_para.text.interface import Source
from fairseq_para.training.stored_model import StoredModel

MAX_TOKENS = TOKENS_A_WORD * MAX_WORDS


class Predictor:
    def __init__(self, stored: StoredModel, device: str | None = None) -> None:
        self._indexer, self._model = stored.build(device)
        self._codec = self._indexer.codec
        self._max_tokens = max_output_tokens(stored.lexicon.longest_target)

    def paraphrase(self, *args: object, **options: object) -> list[str]:
        raise InputError("this model was not trained to paraphrase; use predict")

    def predict(self, lines: Iterable[str], *, beam: int = BEAM, domain: str = "") -> list[str]:
        """One output for each line, in order. An empty line gives an empty output."""
        if isinstance(lines, str):
            raise TypeError("predict takes a list of lines; write predict([line])")
        if beam < 1:
            raise InputError(f"the beam must be at least 1, not {beam}")
        self._check_domain(domain)
        sources = [self._source(line, domain, f"line {n}") for n, line in enumerate(lines, 1)]
        return [*map(self._codec.decode, sources, self._search(sources, beam))]

    def _check_domain(self, domain: str) -> None:
        domains = getattr(self._codec, "domains", ())
        if domain and not domains:
            raise InputError("this model has no domains; leave out the domain")
        if domains and {domain, domain_of(domain)}.isdisjoint(domains):
            raise InputError(f"choose this model's --domain from {', '.join(domains)}")

    def _source(self, line: object, domain: str, place: str) -> Source:
        if not isinstance(line, str):
            raise InputError(f"{place} is a {type(line).__name__}, not a string; give '' for none")
        source = self._codec.encode_source(tagged(trimmed(line, place), domain))
        if len(source) > MAX_TOKENS:
            raise InputError(
                f"{place}: {len(source):,} tokens, and the limit is {MAX_TOKENS:,}; split it"
            )
        return source

    def _search(self, sources: Sequence[Source], beam: int) -> list[list[str]]:
        flags = Namespace(beam=beam, max_len_b=self._max_tokens)
        beams = TokenGenerator([self._model], self._indexer, flags).decode_all(sources)
        return [found[0].tokens if found else [] for found in beams]
