"""Write one output line for each input line, or for each row of a table."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import fairseq_para
from fairseq_para.cli.arguments import add_fields, add_input, positive_integer
from fairseq_para.datasets.inputs import read_inputs
from fairseq_para.decoding.limits import BEAM
from fairseq_para.files.lines import to_line
from fairseq_para.files.streaming import chunks, count_lines

_LINES_AT_ONCE = 1024


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="a model folder, or one checkpoint file")
    add_input(parser, "one input a line, or a table or JSON Lines with a source field")
    add_fields(parser)
    add("--beam", type=positive_integer, default=BEAM, help="default: %(default)s")
    add("--domain", default="", metavar="NAME", help="for a model of fit --domains")


def run(args: Namespace) -> None:
    read = partial(read_inputs, columns=args.columns)
    total = count_lines(args.file, read)
    model = fairseq_para.load(args.model)
    for chunk in chunks(args.file, read(args.file), total, _LINES_AT_ONCE):
        outputs = model.predict(chunk, beam=args.beam, domain=args.domain)
        print(*map(to_line, outputs), sep="\n", flush=True)
