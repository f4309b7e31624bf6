"""Train a model on a file, score it and write a report. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import fairseq_para
from fairseq_para.augmenting.in_fit import BUDGET
from fairseq_para.cli.arguments import add_budget, add_cache, add_fit_choices, add_url
from fairseq_para.cli.kinds import add_fields
from fairseq_para.cli.settings import call_with
from fairseq_para.evaluation.summary import as_text
from fairseq_para.pretrained.choices import ENCODER
from fairseq_para.progress import note


def add_arguments(parser: ArgumentParser) -> None:
    add_fit_choices(parser, "the model folder")
    add_fields(parser)
    text = "go on from this model folder; --train then has the new or corrected rows"
    parser.add_argument("--start", type=Path, metavar="DIR", help=text)
    text = "first add new wordings of the training rows, by a writer as in augment, such as default"
    parser.add_argument("--augment", metavar="WRITER", help=text)
    add_budget(parser, "--augment-budget", BUDGET)
    add_cache(parser, "--augment-cache")
    add_url(parser)


def run(args: Namespace) -> None:
    model = call_with(
        fairseq_para.fit, args, rows=args.train, fields=args.columns, flags=args.extra
    )
    print(as_text(model.scores), flush=True)
    if not (args.encoder or args.start):
        note(f"a pretrained encoder is usually more accurate, and slower: --encoder {ENCODER}")
