"""Write one paraphrase for each line, in the relation that you ask for."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

import fairseq_para
from fairseq_para.cli.arguments import add_input, add_paraphraser, add_search, positive_integer
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.errors import InputError
from fairseq_para.files.streaming import chunks, count_lines
from fairseq_para.memory import bound_kernel_caches
from fairseq_para.paraphrasing.requests import as_json_line, read_requests
from fairseq_para.progress import note

_LINES_AT_ONCE = 64


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_paraphraser(parser)
    add_input(parser, "one sentence a line")
    add(
        "--relation",
        type=str.lower,
        choices=PARAPHRASE_RELATIONS,
        help="say the same, less or more (default: each line's own, after its last tab)",
    )
    add("--nbest", type=positive_integer, metavar="N", help="print N with scores, as JSON Lines")
    add("--unconfirmed", action="store_true", help="also give samples that do not qualify")
    add_search(parser)
    add("--similarity-model", metavar="MODEL", help="the encoder of MoverScore (default: likewise)")


def run(args: Namespace) -> None:
    bound_kernel_caches()
    if args.fast and args.nbest:
        raise InputError("--nbest needs the scores that --fast leaves out; choose one")
    read = partial(read_requests, relation=args.relation)
    total = count_lines(args.file, read)
    options = ("device", "oracle", "oracle_labels", "similarity_model", "int8")
    model = fairseq_para.load(args.model, **{name: getattr(args, name) for name in options})
    model.paraphrase([], [], fast=True)  # Refuses a model of the other kind.
    asked = missed = 0
    for chunk in chunks(args.file, read(args.file), total, _LINES_AT_ONCE):
        for request, (line, is_answered) in zip(chunk, _answer(model, chunk, args), strict=True):
            print(line, flush=True)
            asked += bool(request.source)
            missed += bool(request.source) and not is_answered
    if not args.fast:
        advice = "; more --samples may find one" if missed else ""
        note(f"{missed:,} of {asked:,} lines have no confirmed paraphrase{advice}")


def _answer(model: Any, requests: list[Pair], args: Namespace) -> list[tuple[str, bool]]:
    """The line to print for each request, and whether any sample qualified."""
    lines, _, relations = zip(*requests, strict=True)
    if args.fast:
        return [(text, True) for text in model.paraphrase(lines, relations, fast=True)]
    answers = []
    rankings = model.ranked(lines, relations, args.samples, args.seed, args.nbest or 1)
    for request, ranking in zip(requests, rankings, strict=True):
        confirmed = [candidate for candidate in ranking if candidate.scores.confirmed]
        shown = ranking if args.unconfirmed else confirmed
        best = shown[0].draft.pair.target if shown else ""
        line = as_json_line(request, shown) if args.nbest else best
        answers.append((line, bool(confirmed)))
    return answers
