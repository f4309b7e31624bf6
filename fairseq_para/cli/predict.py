"""Write one output line for each input line, or for each row of a table."""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import fairseq_para
from fairseq_para.answering.limits import BEAM
from fairseq_para.cli.kinds import (
    add_device,
    add_fields,
    add_input,
    add_min_confidence,
    positive_integer,
)
from fairseq_para.datasets.inputs import read_inputs
from fairseq_para.errors import InputError
from fairseq_para.files.lines import to_line
from fairseq_para.files.reading import note_once
from fairseq_para.files.streaming import chunks, count_lines

_LINES_AT_ONCE = 1024


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="the model's folder, or one checkpoint file")
    add_input(parser, "one input a line, or a table or JSON Lines with a source field")
    add_fields(parser)
    add("--json", action="store_true", help="objects, with a confidence and the copied values")
    add_min_confidence(parser)
    text = "with --json: up to N answers, of which all but the best are alternatives"
    add("--nbest", type=positive_integer, default=1, metavar="N", help=text)
    add("--beam", type=positive_integer, default=BEAM, help="default: %(default)s")
    add("--domain", default="", metavar="NAME", help="for a model of fit --domains")
    add_device(parser)


def run(args: Namespace) -> None:
    if args.nbest > 1 and not args.json:
        raise InputError("--nbest needs --json, since each input has one line of output")
    read = partial(read_inputs, columns=args.columns)
    total = count_lines(args.file, read)
    model = fairseq_para.load(args.model, device=args.device)
    options = {"beam": args.beam, "domain": args.domain, "min_confidence": args.min_confidence}
    for chunk in chunks(args.file, read(args.file), total, _LINES_AT_ONCE):
        if args.json:
            answers = model.parse(chunk, nbest=args.nbest, **options)
            lines = [json.dumps(answer, ensure_ascii=False) for answer in answers]
        else:
            lines = [*map(to_line, model.predict(chunk, **options))]
            if any(given.strip() and not line for given, line in zip(chunk, lines, strict=True)):
                note_once("note: an empty output is an answer that is withheld; --json says why")
        print(*lines, sep="\n", flush=True)
