"""Search the learning rate and the losses' weights in stages. Run it again to resume."""

import math
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from fairseq_para.cli.arguments import add_fit_choices
from fairseq_para.cli.kinds import add_fields, positive_integer
from fairseq_para.errors import InputError
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.reading import read_json
from fairseq_para.parsing.fit_data import FitFiles
from fairseq_para.parsing.settings import WEIGHT_FLAGS, ParserSettings
from fairseq_para.parsing.sweep import Grid, Sweep
from fairseq_para.progress import note
from fairseq_para.training.devices import launcher
from fairseq_para.training.flags import TrainFlags


def _numbers(text: str) -> list[float]:
    try:
        numbers = [float(cell) for cell in text.split(",")]
    except ValueError:
        numbers = [0]
    if not all(0 < number < math.inf for number in numbers):
        raise ArgumentTypeError(f"{text!r} is not numbers above zero, with commas between them")
    return numbers


def add_arguments(parser: ArgumentParser) -> None:
    add_fit_choices(parser, "where the trials go, and the winner as best/")
    add_fields(parser)
    for flag, values in zip(("--lr", *WEIGHT_FLAGS), Grid(), strict=True):
        text = f"the values to try (default: {','.join(f'{value:g}' for value in values)})"
        parser.add_argument(flag, type=_numbers, default=values, metavar="X,Y", help=text)
    text = "trials at once (default: 2, or 1 under a launcher)"
    parser.add_argument("--jobs", type=positive_integer, metavar="N", help=text)


def run(args: Namespace) -> None:
    if not all(x.is_file() or x.is_dir() for x in (*args.train, args.valid, args.test) if x):
        raise InputError("each trial reads the rows again, so a sweep needs files and not pipes")
    files = FitFiles(args.train, args.valid, args.test, args.domains, args.columns, args.values)
    user = TrainFlags.from_user(args.extra)
    settings = ParserSettings(
        args.aux, args.seed, user, args.subwords, args.subword_count, args.encoder
    )
    for text in files.read().notes:  # A bad file is refused now.
        note(text)
    grid = Grid(args.lr, args.para_gen_weight, args.para_detect_weight, args.para_contrast_weight)
    sweep = Sweep(files, args.out, settings, args.jobs or (1 if launcher() else 2))
    best, kept, validations = sweep.run(grid)
    rows = [
        [trial.name, f"{found.score:g}", "best" * (trial == best)]
        for trial, found in validations.items()
    ]
    print(markdown([["Trial", f"Validation {validations[best].metric}", ""], *rows]))
    if args.test:
        scores = read_json(kept.metrics)
        print("\nOn the test rows: exact match {exact_match:.1f}, BLEU {bleu:.1f}".format(**scores))
    flags = shlex.join([*args.extra, *best.flags()])
    note(f"{kept.path} is {best.name}, with these flags of fairseq-train: {flags}")
