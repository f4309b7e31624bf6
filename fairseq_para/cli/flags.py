"""Print the fairseq-train flags that fit or fit-paraphraser would choose, for scripts."""

import shlex
from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_start, add_training_choices, start_of
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.entailment.pairs import read_paraphrase_pairs
from fairseq_para.errors import InputError
from fairseq_para.training.commands import as_arguments
from fairseq_para.training.devices import device_flags, worker_flags
from fairseq_para.training.schedule import DEFAULT_AUX
from fairseq_para.training.settings import paraphraser_settings, reward_settings, training_settings

_STAGES = {"paraphraser": paraphraser_settings, "rewards": reward_settings}


def add_arguments(parser: ArgumentParser) -> None:
    add_training_choices(parser)
    text = "a stage of fit-paraphraser, for --train of X<TAB>Y<TAB>relation lines"
    parser.add_argument("--stage", choices=_STAGES, help=text)
    add_start(parser)


def run(args: Namespace) -> None:
    if args.start and not args.stage:
        raise InputError("--start needs --stage paraphraser or --stage rewards")
    if args.stage:
        pairs = read_paraphrase_pairs(args.train)
        settings = _STAGES[args.stage](len(pairs), start_of(args), args.seed, args.extra)
    else:
        rows, aux = read_corpus(args.train).rows, args.aux or DEFAULT_AUX
        settings = training_settings(rows, aux, args.seed, args.extra)
    print(shlex.join([*as_arguments(device_flags(settings) | worker_flags(settings)), *settings]))
