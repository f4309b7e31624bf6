"""Write one output line for each input line."""

import sys
from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from tqdm import tqdm

import fairseq_para
from fairseq_para import defaults
from fairseq_para.cli.arguments import input_file, positive_integer
from fairseq_para.corpora.text import STANDARD_INPUT, read_clean_lines, read_lines
from fairseq_para.workflows.progress import note

_LINES_AT_ONCE = 1024


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="a model folder, or one checkpoint file")
    add(
        "file",
        type=input_file,
        nargs="?",
        default=STANDARD_INPUT,
        metavar="FILE",
        help="one input a line (default: standard input)",
    )
    add("--beam", type=positive_integer, default=defaults.BEAM, help="default: %(default)s")


def run(args: Namespace) -> None:
    total = None
    if args.file.is_file():
        # A bad line is refused before any output is written.
        total = sum(1 for _ in read_clean_lines(args.file))
        if total and "\t" in next(read_lines(args.file)):
            note(f"warning: {args.file} has tabs, and each whole line is an input; try `cut -f 1`")
    model = fairseq_para.load(args.model)
    is_typed = args.file == STANDARD_INPUT and sys.stdin.isatty()
    lines = read_clean_lines(args.file)
    with tqdm(total=total, unit="line", delay=2, leave=False, disable=is_typed or None) as bar:
        while chunk := list(islice(lines, 1 if is_typed else _LINES_AT_ONCE)):
            print(*model.predict(chunk, beam=args.beam), sep="\n", flush=True)
            bar.update(len(chunk))
