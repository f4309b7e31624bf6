"""What `fairseq_para.load` returns for a model of `fit`."""

from argparse import Namespace
from collections.abc import Iterable

from fairseq_para.data.dictionary import to_symbol, to_text
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.decoding.limits import BEAM, max_output_words
from fairseq_para.errors import InputError
from fairseq_para.files.reading import clean
from fairseq_para.training.stored_model import StoredModel


class Predictor:
    def __init__(self, stored: StoredModel, device: str | None = None) -> None:
        self._indexer = stored.lexicon.indexer(*stored.dictionaries())
        self._max_words = max_output_words(stored.lexicon.longest_target)
        self._model = stored.build(self._indexer, device)
        self._text = stored.text

    def paraphrase(self, *args: object, **options: object) -> list[str]:
        raise InputError("this model was not trained to paraphrase; use predict")

    def predict(self, lines: Iterable[str], *, beam: int = BEAM, domain: str = "") -> list[str]:
        """One output for each line, in order. An empty line gives an empty output."""
        if isinstance(lines, str):
            raise TypeError("predict takes a list of lines; write predict([line])")
        if beam < 1:
            raise InputError(f"the beam must be at least 1, not {beam}")
        self._text.check_domain(domain)
        sources = [self._words(line, domain, f"line {n}") for n, line in enumerate(lines, 1)]
        return [self._text.output(to_text(words)) for words in self._decode(sources, beam)]

    def _words(self, line: str, domain: str, place: str) -> list[str]:
        return [*map(to_symbol, self._text.source(clean(line, place), domain, place).split())]

    def _decode(self, sources: list[list[str]], beam: int) -> list[list[str]]:
        flags = Namespace(beam=beam, max_len_b=self._max_words)
        beams = WordGenerator([self._model], self._indexer, flags).decode_all(sources)
        return [found[0].words if found else [] for found in beams]
