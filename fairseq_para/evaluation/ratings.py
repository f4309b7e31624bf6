"""A blinded sheet for people to rate paraphrases on, and the scores of the filled sheets."""

import csv
import io
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any

from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import RELATIONS, parse_relation
from fairseq_para.errors import InputError
from fairseq_para.evaluation.agreement import interval, krippendorff_alpha, nominal
from fairseq_para.files.reading import BYTE_ORDER_MARK, PathLike, name_of
from fairseq_para.files.records import stream_records
from fairseq_para.files.schema import Schema

SCALES = ("similarity", "diversity", "grammar")
QUESTIONS = (*SCALES, "relation")
_FILLED = Schema(("item", *QUESTIONS), required=("item", *QUESTIONS), headerless=())

Key = dict[str, list[list[str]]]  # For each item, the systems that wrote it and what was asked.
Answers = dict[str, dict[str, Any]]  # By item, then by question.


def make_sheet(
    systems: Mapping[str, Sequence[str]], pairs: Sequence[Pair], inputs: int, seed: int
) -> tuple[str, Key]:
    """The CSV text and its key. A text that several systems wrote is rated once."""
    chance = random.Random(seed)
    writers: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
    for row in chance.sample(range(len(pairs)), min(inputs, len(pairs))):
        for name, outputs in systems.items():
            if outputs[row]:
                writers[pairs[row].source, outputs[row]].append([name, pairs[row].relation])
    shuffled = enumerate(chance.sample(sorted(writers), len(writers)), 1)
    # With the texts' checksum in an item's name, the key of another sheet cannot fit.
    items = {
        f"p{number}-{zlib.crc32(repr(texts).encode()):08x}": texts for number, texts in shuffled
    }
    # The mark makes spreadsheets read the file as UTF-8.
    sheet = io.StringIO()
    sheet.write(BYTE_ORDER_MARK)
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["item", "sentence", "paraphrase", *QUESTIONS])
    for item, texts in items.items():
        writer.writerow([item, *map(_as_text, texts), *[""] * len(QUESTIONS)])
    return sheet.getvalue(), {item: writers[texts] for item, texts in items.items()}


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def read_answers(path: PathLike, key: Key) -> Answers:
    """One rater's sheet. An empty cell is a question that was left open."""
    answers: Answers = {}
    for number, fields in stream_records(path, _FILLED):
        place, item = f"{name_of(path)}, line {number}", fields["item"].strip()
        if item not in key or item in answers:
            cause = "stands twice" if item in answers else "is not in this key"
            raise InputError(
                f"{place}: item {item[:40]!r} {cause}; give each rater a copy of the sheet"
            )
        given = {name: text for name in QUESTIONS if (text := fields[name].strip())}
        answers[item] = {name: _answer(name, text, place) for name, text in given.items()}
    return answers


def _answer(question: str, text: str, place: str) -> object:
    if question == "relation":
        return parse_relation(text, place, RELATIONS)
    if text.removesuffix(".0") not in ("1", "2", "3", "4", "5"):
        raise InputError(f"{place}: {question} is {text[:40]!r}; write a whole number from 1 to 5")
    return float(text)


def score_ratings(key: Key, raters: Sequence[Answers]) -> dict[str, Any]:
    """Each system's means, with the share of answers that name the requested relation."""

    def values(item: str, question: str) -> list[Any]:
        return [rater[item][question] for rater in raters if question in rater.get(item, ())]

    given: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    items: Counter[str] = Counter()
    for item, writers in key.items():
        for system, requested in writers:
            items[system] += 1
            for scale in SCALES:
                given[system][scale] += values(item, scale)
            given[system]["relation"] += [
                100.0 * (x == requested) for x in values(item, "relation")
            ]
    return {
        "systems": {
            system: {name: mean(answers) if answers else None for name, answers in by_name.items()}
            for system, by_name in sorted(given.items())
        },
        "items": dict(items),
        "alpha": {
            name: krippendorff_alpha(
                [values(item, name) for item in key], interval if name in SCALES else nominal
            )
            for name in QUESTIONS
        },
    }
