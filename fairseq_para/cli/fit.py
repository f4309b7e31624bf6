"""Train a model on a file, score it and write a report. Run it again to resume."""

from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_training_choices, input_file, output_folder
from fairseq_para.evaluation.summary import as_text
from fairseq_para.workflows.fit import Fit
from fairseq_para.workflows.fit_data import FitData


def add_arguments(parser: ArgumentParser) -> None:
    add_training_choices(parser)
    add = parser.add_argument
    add("--valid", type=input_file, metavar="FILE", help="default: held out of the training rows")
    add("--test", type=input_file, metavar="FILE", help="rows to score the finished model on")
    add("--out", type=output_folder, required=True, metavar="DIR", help="the model folder")


def run(args: Namespace) -> None:
    data = FitData.read(args.train, args.valid, args.test)
    print(as_text(Fit(data, args.out, args.aux, args.seed, args.extra).run()))
