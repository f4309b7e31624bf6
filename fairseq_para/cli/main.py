"""Parses the command line, and turns each failure into one message."""

import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import NoReturn

from fairseq_para.cli import (
    augment,
    fit,
    fit_oracle,
    fit_paraphraser,
    flags,
    label,
    pairs,
    paraphrase,
    predict,
    prepare,
    rating_sheet,
    report,
    score,
    score_paraphrases,
    score_ratings,
    sweep,
    verify,
)
from fairseq_para.errors import USER_ERROR_STATUS, CommandFailed, InputError

SUBCOMMANDS = {
    module.__name__.rpartition(".")[2].replace("_", "-"): module
    for module in (
        *(fit, predict, prepare, score, sweep, report),
        *(fit_paraphraser, paraphrase, verify, augment, label, pairs, score_paraphrases),
        *(fit_oracle, rating_sheet, score_ratings, flags),
    )
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_ERROR_STATUS, f"error: {message}; see {self.prog} --help\n")


def _parser() -> ArgumentParser:
    parser = _Parser(
        prog="fairseq-para", description="Train and use models that copy and paraphrase."
    )
    parser.add_argument("--version", action="version", version=version("fairseq-para"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in SUBCOMMANDS.items():
        # No abbreviations: a flag added later must not change what an old command line means.
        subparser = subparsers.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run, refuse=subparser.error)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args, unknown = _parser().parse_known_args(arguments)
    if unknown:
        hint = " (flags for fairseq-train go after --)" if "extra" in args else ""
        args.refuse(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    return exit_status(lambda: args.run(args))


def exit_status(job: Callable[[], None]) -> int:
    try:
        job()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Keep Python's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (InputError, OSError, CommandFailed) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, CommandFailed) else USER_ERROR_STATUS
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0
