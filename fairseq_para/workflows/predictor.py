"""What `fairseq_para.load` returns for a model of `fit`."""

from argparse import Namespace
from collections.abc import Iterable

from fairseq_para import defaults
from fairseq_para.corpora.text import clean
from fairseq_para.data.dictionary import to_symbol, to_text
from fairseq_para.data.folding import Folding
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.errors import InputError
from fairseq_para.workflows.stored_model import StoredModel


class Predictor:
    def __init__(self, stored: StoredModel, device: str | None = None) -> None:
        self._folding = Folding(*stored.dictionaries(), stored.lexicon.phrases)
        self._max_words = defaults.max_output_words(stored.lexicon.longest_target)
        self._model = stored.build(self._folding, device)

    def paraphrase(self, *args: object, **options: object) -> list[str]:
        raise InputError("this model was not trained to paraphrase; use predict")

    def predict(self, lines: Iterable[str], *, beam: int = defaults.BEAM) -> list[str]:
        """One output for each line, in order. An empty line gives an empty output."""
        if isinstance(lines, str):
            raise TypeError("predict takes a list of lines; write predict([line])")
        if beam < 1:
            raise InputError(f"the beam must be at least 1, not {beam}")
        sources = [
            [*map(to_symbol, clean(line, f"line {number}").split())]
            for number, line in enumerate(lines, 1)
        ]
        flags = Namespace(beam=beam, max_len_b=self._max_words)
        beams = WordGenerator([self._model], self._folding, flags).decode_all(sources)
        return [to_text(found[0].words) if found else "" for found in beams]
