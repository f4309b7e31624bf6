"""What `fairseq_para.load` and `fairseq_para.fit` return for a model of `fit`."""

from collections.abc import Iterable
from typing import TypedDict

from fairseq_para.answering.beams import Beam, Beams
from fairseq_para.answering.confidence import Confidence
from fairseq_para.answering.limits import BEAM
from fairseq_para.errors import InputError
from fairseq_para.files.reading import kept_places, note_once, trimmed
from fairseq_para.values.rendering import Rendered, Value

_DIGITS = 4
_NOT_CALIBRATED = (
    "warning: this model's confidence is not calibrated, and is no guide to what is out of scope; "
    "that takes a finished fit with validation rows"
)


class Alternative(TypedDict):
    output: str
    confidence: float
    values: list[dict[str, str | int]]


class Answer(Alternative, total=False):
    input: str
    withheld: str
    alternatives: list[Alternative]


class Predictor:
    """One may be called from several threads."""

    def __init__(self, beams: Beams, confidence: Confidence) -> None:
        self._beams, self._confidence = beams, confidence

    def paraphrase(self, *args: object, **options: object) -> list[str]:
        raise InputError("this model was not trained to paraphrase; use predict")

    def predict(
        self, lines: Iterable[str], *, beam: int = BEAM, domain: str = "", min_confidence: float = 0
    ) -> list[str]:
        """One output for each line, in order. It is empty for an empty line, and where the answer
        is withheld: see `parse`."""
        if beam < 1:
            raise InputError(f"the beam must be at least 1, not {beam}")
        if min_confidence:
            answers = self.parse(lines, beam=beam, domain=domain, min_confidence=min_confidence)
            return [answer["output"] for answer in answers]
        return [x.best.text for x in self._beams(_texts(_listed(lines)), beam, domain, most=1)]

    def parse(
        self,
        lines: Iterable[str],
        *,
        beam: int = BEAM,
        domain: str = "",
        min_confidence: float = 0,
        nbest: int = 1,
    ) -> list[Answer]:
        """For each line, a dict of its `input`, its `output`, a `confidence` from 0 to 1, and the
        `values` that were copied. With `nbest`, the next best are its `alternatives`.

        If a value does not fit its slot, or the confidence is below `min_confidence`, the output is
        empty and `withheld` says why.
        """
        if not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        if nbest < 1:
            raise InputError(f"nbest must be at least 1, not {nbest}")
        if beam < BEAM:
            raise InputError(f"a confidence needs a beam of at least {BEAM}, and not {beam}")
        if not self._confidence.bigrams:
            note_once(_NOT_CALIBRATED)
        texts = _texts(given := _listed(lines))
        beams = self._beams(texts, beam, domain)
        # Asking for more alternatives must not change the answer.
        wider = self._beams(texts, nbest, domain) if nbest > beam else beams
        searched = zip(given, beams, wider, strict=True)
        return [self._answer(*each, min_confidence, nbest) for each in searched]

    def _answer(self, line: str, beam: Beam, wider: Beam, least: float, nbest: int) -> Answer:
        def shown(found: Rendered, chance: float) -> Alternative:
            output = found.text if (chance := round(chance, _DIGITS)) >= least else ""
            values = _placed(found.values, line) if output else []
            return {"output": output, "confidence": chance, "values": values}

        best, *others = (shown(*x) for x in self._confidence(beam, wider.candidates)[:nbest])
        answer: Answer = {"input": line, **best}
        if beam.best.source.text and (beam.best.fault or best["confidence"] < least):
            answer["withheld"] = beam.best.fault or f"the confidence is below {least:g}"
        if nbest > 1:
            answer["alternatives"] = [other for other in others if other["output"]]
        return answer


def _listed(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise TypeError("predict and parse take a list of lines; write predict([line])")
    if hasattr(lines, "columns"):
        raise InputError("predict and parse take one column of a frame, such as frame['source']")
    for number, line in enumerate(listed := [*lines], 1):
        if not isinstance(line, str):
            kind = type(line).__name__
            raise InputError(f"line {number} is a {kind}, not a string; give '' for none")
    return listed


def _texts(lines: list[str]) -> list[str]:
    return [trimmed(line, f"line {number}") for number, line in enumerate(lines, 1)]


def _placed(values: Iterable[Value], line: str) -> list[dict[str, str | int]]:
    """With offsets into the line as it was given."""
    places = kept_places(line)
    spans = ((x.slot, places[x.start], places[x.end - 1] + 1) for x in values)
    return [{"slot": slot, "text": line[a:b], "start": a, "end": b} for slot, a, b in spans]
