"""Print the fairseq-train flags that fit would choose for these training rows, for scripts."""

import shlex
from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_training_choices
from fairseq_para.corpora.files import read_corpus
from fairseq_para.workflows.fit_commands import training_settings
from fairseq_para.workflows.stock import as_arguments, device_flags


def add_arguments(parser: ArgumentParser) -> None:
    add_training_choices(parser)


def run(args: Namespace) -> None:
    settings = training_settings(read_corpus(args.train).rows, args.aux, args.seed, args.extra)
    print(shlex.join([*as_arguments(device_flags(settings)), *settings]))
