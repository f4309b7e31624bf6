"""From a file of sentences to the lines that `paraphrase` prints, one for each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fairseq_para.errors import InputError
from fairseq_para.files.streaming import chunks, count_lines
from fairseq_para.paraphrasing.requests import as_json_line, read_requests
from fairseq_para.paraphrasing.sampling import ModelSettings, SearchSettings
from fairseq_para.progress import note


@dataclass(frozen=True)
class ParaphraseSettings:
    relation: str | None = None  # By default, each line's own.
    nbest: int | None = None  # If given, the answers are JSON Lines.
    pairs: bool = False
    unconfirmed: bool = False
    similarity_model: str | None = None


def paraphrase_file(
    path: Path, settings: ParaphraseSettings, models: ModelSettings, search: SearchSettings
) -> Iterator[str]:
    if search.fast and settings.nbest:
        raise InputError("--nbest needs the scores that --fast leaves out; choose one")
    read = partial(read_requests, relation=settings.relation)
    total = count_lines(path, read)
    from fairseq_para.paraphrasing.pipeline import Job, Pipeline  # Imports torch: seconds.

    writer = models.writer()
    pipeline = Pipeline(writer, models, settings.similarity_model or writer.similarity_model())
    counts: Counter[str] = Counter()
    for chunk in chunks(path, read(path), total, writer.lines_at_once):
        jobs = [Job(request, settings.nbest or 1) for request in chunk]
        for request, answer in zip(chunk, pipeline.in_order(jobs, search), strict=True):
            confirmed = [x for x in answer.candidates if x.scores.confirmed]
            shown = answer.candidates if settings.unconfirmed else confirmed
            if settings.pairs:
                yield from (candidate.draft.pair.line() for candidate in shown)
            elif settings.nbest:
                yield as_json_line(request, shown)
            else:
                yield shown[0].draft.pair.target if shown else ""
            is_missed = bool(request.source) and not confirmed
            counts["asked"] += bool(request.source)
            counts["missed"] += is_missed
            counts["timid"] += is_missed and "change" in answer.flaws
            counts["left"] += answer.sentences_left
    if not search.fast:
        note(_summary(counts))


def _summary(counts: Counter[str]) -> str:
    text = f"{counts['missed']:,} of {counts['asked']:,} lines have no confirmed paraphrase"
    if counts["missed"]:
        text += f"; more --samples{' or a lower --min-change' * bool(counts['timid'])} may find one"
    if counts["left"]:
        text += f"\nsentences left as they were in paragraphs: {counts['left']:,}"
    return text
