"""Train a model on a file, score it and write a report. Run it again to resume."""

from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_fields, add_fit_choices
from fairseq_para.evaluation.summary import as_text
from fairseq_para.parsing.fit import Fit
from fairseq_para.parsing.fit_data import FitFiles
from fairseq_para.parsing.settings import ParserSettings
from fairseq_para.pretrained.choices import ENCODER
from fairseq_para.progress import note
from fairseq_para.training.flags import TrainFlags


def add_arguments(parser: ArgumentParser) -> None:
    add_fit_choices(parser, "the model folder")
    add_fields(parser)


def files_of(args: Namespace) -> FitFiles:
    return FitFiles(args.train, args.valid, args.test, args.domains, args.columns, args.values)


def settings_of(args: Namespace) -> ParserSettings:
    user = TrainFlags.from_user(args.extra)
    return ParserSettings(
        args.aux, args.seed, user, args.subwords, args.subword_count, args.encoder
    )


def run(args: Namespace) -> None:
    settings = settings_of(args)
    print(as_text(Fit(files_of(args).read(), args.out, settings).run().scores), flush=True)
    if not args.encoder:
        note(f"a pretrained encoder is usually more accurate, and slower: --encoder {ENCODER}")
