"""Argument types and flags that several subcommands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from fairseq_para import defaults
from fairseq_para.corpora.text import STANDARD_INPUT

_MAX_SEED = 2**31


def input_file(text: str) -> Path:
    path = Path(text)
    if path != STANDARD_INPUT and (path.is_dir() or not path.exists()):
        raise ArgumentTypeError(f"{text} is not a file")
    return path


def output_folder(text: str) -> Path:
    path = Path(text)
    if path.exists() and not path.is_dir():
        raise ArgumentTypeError(f"{text} is not a folder")
    return path


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise ArgumentTypeError(f"{text} is not at least 0 and below 1")
    return float(text)


def seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= _MAX_SEED:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {_MAX_SEED - 1}")
    return int(text)


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=seed, default=defaults.SEED, metavar="N", help="default: %(default)s"
    )


def add_training_choices(parser: ArgumentParser) -> None:
    parser.add_argument("--train", type=input_file, required=True, metavar="FILE", help=ROWS_HELP)
    parser.add_argument(
        "--aux",
        choices=defaults.AUX_WEIGHTS,
        default=defaults.DEFAULT_AUX,
        help="paraphrase losses: none, ParaGen, ParaDetect or both (default: %(default)s)",
    )
    add_seed(parser)
    parser.add_argument("extra", nargs="*", metavar="-- FLAGS", help="flags for fairseq-train")


ROWS_HELP = (
    "source<TAB>target lines, or TSV, CSV or JSON Lines with the fields source and target, and "
    "optionally paraphrase, group and template"
)
