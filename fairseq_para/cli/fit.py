"""Train a model on a file, score it and write a report. Run it again to resume."""

from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_fit_choices
from fairseq_para.evaluation.summary import as_text
from fairseq_para.parsing.fit import Fit, FitChoices
from fairseq_para.parsing.fit_data import FitData


def add_arguments(parser: ArgumentParser) -> None:
    add_fit_choices(parser, "the model folder")


def run(args: Namespace) -> None:
    data = FitData.read(args.train, args.valid, args.test, args.domains)
    choices = FitChoices(args.aux, args.seed, args.extra, args.subwords, args.subword_count)
    print(as_text(Fit(data, args.out, choices).run()))
