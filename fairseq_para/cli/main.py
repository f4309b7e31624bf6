"""The command `fairseq-para`."""

from argparse import ArgumentParser
from collections.abc import Sequence

from fairseq_para.cli import (
    augment,
    export,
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
    serve,
    sweep,
    verify,
)
from fairseq_para.cli.program import command_line, name_of, run_command

_MODULES = (
    *(fit, predict, export, serve, prepare, score, sweep, report),
    *(fit_paraphraser, paraphrase, verify, augment, label, pairs, score_paraphrases),
    *(fit_oracle, rating_sheet, score_ratings, flags),
)
SUBCOMMANDS = {name_of(module): module for module in _MODULES}


def _parser() -> ArgumentParser:
    description = "Train and use models that copy and paraphrase."
    return command_line("fairseq-para", description, _MODULES)


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(_parser(), arguments)
