"""Write one output line for each input line."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import fairseq_para
from fairseq_para.cli.arguments import add_input, positive_integer
from fairseq_para.decoding.limits import BEAM
from fairseq_para.files.reading import read_clean_lines, read_lines
from fairseq_para.files.streaming import chunks, count_lines
from fairseq_para.progress import note

_LINES_AT_ONCE = 1024


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="a model folder, or one checkpoint file")
    add_input(parser, "one input a line")
    add("--beam", type=positive_integer, default=BEAM, help="default: %(default)s")
    add("--domain", default="", metavar="NAME", help="for a model of fit --domains")


def run(args: Namespace) -> None:
    total = count_lines(args.file, read_clean_lines)
    if total and "\t" in next(read_lines(args.file)):
        note(f"warning: {args.file} has tabs, and each whole line is an input; try `cut -f 1`")
    model = fairseq_para.load(args.model)
    for chunk in chunks(args.file, read_clean_lines(args.file), total, _LINES_AT_ONCE):
        print(*model.predict(chunk, beam=args.beam, domain=args.domain), sep="\n", flush=True)
