"""From a file of sentences to the lines that `paraphrase` prints, one for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairseq_para.entailment.pairs import Pair
from fairseq_para.errors import InputError
from fairseq_para.files.streaming import chunks, count_lines
from fairseq_para.paraphrasing.requests import as_json_line, read_requests
from fairseq_para.paraphrasing.sampling import SearchSettings
from fairseq_para.progress import note

if TYPE_CHECKING:
    from fairseq_para.paraphrasing.paraphraser import Paraphraser

LINES_AT_ONCE = 64  # Their samples fill the oracle's batches, and the first answers come soon.


@dataclass(frozen=True)
class ParaphraseSettings:
    relation: str | None = None  # By default, each line's own.
    nbest: int | None = None  # If given, the answers are JSON Lines.
    unconfirmed: bool = False
    similarity_model: str | None = None


class _Answer(NamedTuple):
    line: str
    is_confirmed: bool


def paraphrase_file(
    path: Path, settings: ParaphraseSettings, search: SearchSettings
) -> Iterator[str]:
    if search.fast and settings.nbest:
        raise InputError("--nbest needs the scores that --fast leaves out; choose one")
    read = partial(read_requests, relation=settings.relation)
    total = count_lines(path, read)
    model = _loaded(settings, search)
    asked = missed = 0
    for chunk in chunks(path, read(path), total, LINES_AT_ONCE):
        for request, answer in zip(chunk, _answers(model, chunk, settings, search), strict=True):
            yield answer.line
            asked += bool(request.source)
            missed += bool(request.source) and not answer.is_confirmed
    if not search.fast:
        advice = "; more --samples may find one" if missed else ""
        note(f"{missed:,} of {asked:,} lines have no confirmed paraphrase{advice}")


def _loaded(settings: ParaphraseSettings, search: SearchSettings) -> Paraphraser:
    from fairseq_para.paraphrasing.paraphraser import Paraphraser  # Imports fairseq: seconds.

    return Paraphraser(
        search.stored_paraphraser(),
        search.device,
        search.oracle,
        search.oracle_labels,
        settings.similarity_model,
        search.int8,
    )


def _answers(
    model: Paraphraser,
    requests: Sequence[Pair],
    settings: ParaphraseSettings,
    search: SearchSettings,
) -> Iterator[_Answer]:
    lines, _, relations = zip(*requests, strict=True)
    if search.fast:
        yield from (_Answer(text, False) for text in model.paraphrase(lines, relations, fast=True))
        return
    rankings = model.ranked(lines, relations, search.samples, search.seed, settings.nbest or 1)
    for request, ranking in zip(requests, rankings, strict=True):
        confirmed = [candidate for candidate in ranking if candidate.scores.confirmed]
        shown = ranking if settings.unconfirmed else confirmed
        best = shown[0].draft.pair.target if shown else ""
        yield _Answer(as_json_line(request, shown) if settings.nbest else best, bool(confirmed))
