"""Clean and split a corpus, for fit and for fairseq-preprocess."""

from argparse import ArgumentParser, Namespace
from functools import partial

from fairseq_para.cli.arguments import ROWS_HELP, add_seed
from fairseq_para.cli.kinds import add_fields, input_file, output_folder, share
from fairseq_para.datasets.corpus import read_aligned, read_corpus
from fairseq_para.datasets.prepare import advice, audit, split_rows, write_splits
from fairseq_para.datasets.rows import FIELDS, REQUIRED_FIELDS
from fairseq_para.datasets.splits import SPLITTERS, TEST_SHARE, VALID_SHARE
from fairseq_para.errors import InputError
from fairseq_para.files.reading import STANDARD_INPUT
from fairseq_para.progress import note

_SHARES = {"valid": VALID_SHARE, "test": TEST_SHARE}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=input_file, nargs="?", metavar="FILE", help=f"{ROWS_HELP} (default: stdin)")
    add("--out", type=output_folder, required=True, metavar="DIR", help="where the splits go")
    add(
        "--split",
        choices=SPLITTERS,
        default="naive",
        help="hold out random rows (naive, the default) or whole templates (realistic)",
    )
    for name, default in _SHARES.items():
        add(f"--{name}", type=input_file, metavar="FILE", help=f"ready-made {name} rows")
        text = f"share of rows to hold out without --{name} (default: %(default)s)"
        add(f"--{name}-share", type=share, default=default, metavar="P", help=text)
    add_fields(parser)
    add_seed(parser)
    aligned = parser.add_argument_group("line-aligned files, in place of FILE")
    for field in FIELDS:
        aligned.add_argument(f"--{field}", type=input_file, metavar="FILE")


def run(args: Namespace) -> None:
    aligned = {field: path for field in FIELDS if (path := getattr(args, field))}
    if aligned and (args.file or not aligned.keys() >= set(REQUIRED_FIELDS)):
        raise InputError("give either FILE, or both --source and --target")
    read = partial(read_corpus, columns=args.columns)
    corpus = read_aligned(aligned) if aligned else read(args.file or STANDARD_INPUT)
    given = {name: read(path) for name in _SHARES if (path := getattr(args, name))}
    for found in (corpus, *given.values()):
        note(found.summary())
    if corpus.project.synonyms or corpus.values:
        note(f"{corpus.name}: synonyms, tables and patterns are left out; `fit` reads them from it")
    shares = {name: getattr(args, f"{name}_share") for name in _SHARES}
    given_rows = {name: found.rows for name, found in given.items()}
    splits = split_rows(corpus.rows, given_rows, shares, args.split, args.seed)
    inputs = filter(None, [args.file, args.valid, args.test, *aligned.values()])
    write_splits(splits, args.out, list(inputs))
    for text in advice(splits["train"], args.split):
        note(text)
    print(*audit(args.out, list(splits)), sep="\n")
