"""Print the fairseq-train flags that fit or fit-paraphraser would choose, for scripts."""

import shlex
from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_start, add_training_choices, start_of
from fairseq_para.cli.kinds import add_fields
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.entailment.pairs import read_paraphrase_pairs
from fairseq_para.errors import InputError
from fairseq_para.paraphrasing.settings import RewardSettings, SupervisedSettings
from fairseq_para.parsing.fit_data import made_rows
from fairseq_para.parsing.settings import ParserSettings
from fairseq_para.parsing.statistics import RowStatistics
from fairseq_para.training.devices import device_flags, worker_flags
from fairseq_para.training.flags import TrainFlags, as_arguments


def add_arguments(parser: ArgumentParser) -> None:
    add_training_choices(parser)
    add_fields(parser)
    text = "a stage of fit-paraphraser, for --train of X<TAB>Y<TAB>relation lines"
    parser.add_argument("--stage", choices=("paraphraser", "rewards"), help=text)
    add_start(parser)


def run(args: Namespace) -> None:
    if args.start and not args.stage:
        raise InputError("--start needs --stage paraphraser or --stage rewards")
    user = TrainFlags.from_user(args.extra)
    if args.stage:
        stage = RewardSettings if args.stage == "rewards" else SupervisedSettings
        pairs = [x for path in args.train for x in read_paraphrase_pairs(path, args.columns)]
        flags = stage(start_of(args), args.seed, user).flags(pairs)
    else:
        corpus = read_corpus(args.train, args.columns)
        rows = RowStatistics(corpus.rows, corpus.values, made=made_rows(corpus.families()))
        flags = ParserSettings(args.aux, args.seed, user, encoder=args.encoder).flags(rows)
    print(shlex.join([*as_arguments({**device_flags(flags), **worker_flags(flags)}), *flags.words]))
