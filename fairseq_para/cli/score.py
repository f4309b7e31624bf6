"""Score outputs by exact match and BLEU, and test them against another system's."""

import json
from argparse import ArgumentParser, Namespace

from fairseq_para.cli.kinds import add_fields, input_file, input_rows
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.errors import InputError
from fairseq_para.evaluation.score_outputs import read_references, score_files
from fairseq_para.evaluation.summary import as_text
from fairseq_para.files.reading import STANDARD_INPUT
from fairseq_para.progress import note


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "outputs",
        type=input_file,
        nargs="?",
        default=STANDARD_INPUT,
        metavar="FILE",
        help="one output a line, or all that fairseq-generate printed (default: standard input)",
    )
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--test", type=input_rows, metavar="FILE", help="test rows, in any format of fit")
    either("--reference", type=input_file, metavar="FILE", help="one reference a line")
    add("--train", type=input_rows, metavar="FILE", help="training rows, to find unseen words")
    add("--baseline", type=input_file, metavar="FILE", help="other outputs, for a paired test")
    add_fields(parser)
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    if args.test:
        corpus = read_corpus(args.test, args.columns)
        note(corpus.summary())
    elif args.train:
        raise InputError("--train needs --test, which holds the inputs to look for unseen words in")
    elif args.columns:
        raise InputError("--field names the columns of --test, and --reference has none")
    else:
        corpus = read_references(args.reference)
    train = read_corpus(args.train, args.columns) if args.train else None
    scores = score_files(args.outputs, corpus, train, args.baseline)
    print(json.dumps(scores, indent=2) if args.json else as_text(scores))
