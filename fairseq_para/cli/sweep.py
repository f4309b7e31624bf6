"""Search the learning rate and the losses' weights in stages. Run it again to resume."""

import math
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from fairseq_para.cli.arguments import add_fit_choices, positive_integer
from fairseq_para.errors import InputError
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.reading import read_json
from fairseq_para.parsing.fit_data import FitData
from fairseq_para.parsing.sweep import SEARCHED, Sweep
from fairseq_para.progress import note
from fairseq_para.training.commands import as_arguments
from fairseq_para.training.devices import launcher
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.schedule import AUX_WEIGHTS, DEFAULT_AUX, WEIGHT_FLAGS

_PASSED_TO_FIT = ("train", "valid", "seed", "domains", "subwords", "subword_count")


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
    for flag, values in SEARCHED.items():
        text = "the values to try (default: %(default)s)"
        parser.add_argument(flag, type=_numbers, default=values, metavar="X,Y", help=text)
    text = "trials at once (default: 2, or 1 under a launcher)"
    parser.add_argument("--jobs", type=positive_integer, metavar="N", help=text)


def run(args: Namespace) -> None:
    if not all(path.is_file() for path in (args.train, args.valid, args.test) if path):
        raise InputError("each trial reads the rows again, so a sweep needs files and not pipes")
    FitData.read(args.train, args.valid, args.test, args.domains)  # Refuses a bad file now.
    passed = {f"--{name.replace('_', '-')}": getattr(args, name) for name in _PASSED_TO_FIT}
    fit_arguments = as_arguments(
        {k: v for k, v in passed.items() if v is not None and v is not False}
    )
    used = AUX_WEIGHTS[args.aux or DEFAULT_AUX]
    weights = [
        getattr(args, flag[2:].replace("-", "_")) if is_used else [0]
        for flag, is_used in zip(WEIGHT_FLAGS, used, strict=True)
    ]
    sweep = Sweep(args.out, fit_arguments, args.extra, args.jobs or (1 if launcher() else 2))
    best = sweep.run(args.lr, weights, args.test)
    rows = [
        [trial.name, f"{score:g}", "best" * (trial == best)]
        for trial, score in sweep.scores.items()
    ]
    print(markdown([["Trial", f"Validation {sweep.metric}", ""], *rows]))
    kept = ModelFolder(args.out / "best")
    if args.test:
        scores = read_json(kept.metrics)
        print("\nOn the test rows: exact match {exact_match:.1f}, BLEU {bleu:.1f}".format(**scores))
    flags = shlex.join([*args.extra, *best.flags()])
    note(f"{kept.path} is {best.name}, with these flags of fairseq-train: {flags}")
