"""Fine-tune an oracle on any mix of SNLI, MultiNLI, SICK and HANS files. It resumes."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from fairseq_para.cli.arguments import add_seed
from fairseq_para.cli.kinds import (
    add_device,
    add_fields,
    input_file,
    output_folder,
    positive_integer,
)
from fairseq_para.cli.settings import call_with
from fairseq_para.entailment.fit_oracle import OracleSettings, fit_oracle


def add_arguments(parser: ArgumentParser) -> None:
    add, usual = parser.add_argument, OracleSettings()
    add("--train", type=input_file, nargs="+", required=True, metavar="FILE", help="NLI files")
    add("--valid", type=input_file, nargs="+", default=[], metavar="FILE", help="files to score")
    add("--out", type=output_folder, required=True, metavar="DIR", help="a folder for --oracle")
    add("--base", default=usual.base, metavar="MODEL", help="an NLI model or encoder (%(default)s)")
    add("--base-labels", metavar="A,B,C", help="its classes in order, if it does not name them")
    add(
        "--epochs",
        type=positive_integer,
        default=usual.epochs,
        metavar="N",
        help="default: %(default)s",
    )
    add("--lr", type=_rate, default=usual.lr, help="default: %(default)s")
    add_fields(parser)
    add_device(parser)
    add_seed(parser)


def _rate(text: str) -> float:
    if not 0 < float(text) < 1:
        raise ArgumentTypeError(f"{text} is not above 0 and below 1")
    return float(text)


def run(args: Namespace) -> None:
    settings = call_with(OracleSettings, args)
    for name, before, after in fit_oracle(args.train, args.valid, args.out, settings, args.columns):
        print(f"{name}: accuracy {before:.1f} before, {after:.1f} after")
