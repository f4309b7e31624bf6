"""Train a model on a file, score it and write a report. Run it again to resume."""

from argparse import ArgumentParser, Namespace

from fairseq_para.augmenting.in_fit import BUDGET, InFit
from fairseq_para.cli.arguments import add_budget, add_cache, add_fields, add_fit_choices, add_url
from fairseq_para.errors import InputError
from fairseq_para.evaluation.summary import as_text
from fairseq_para.paraphrasing.sampling import ModelSettings
from fairseq_para.parsing.fit import Fit
from fairseq_para.parsing.fit_data import FitFiles
from fairseq_para.parsing.settings import ParserSettings
from fairseq_para.pretrained.choices import ENCODER
from fairseq_para.progress import note
from fairseq_para.training.flags import TrainFlags


def add_arguments(parser: ArgumentParser) -> None:
    add_fit_choices(parser, "the model folder")
    add_fields(parser)
    text = "first add new wordings of the training rows, by a writer as in augment, such as default"
    parser.add_argument("--augment", metavar="WRITER", help=text)
    add_budget(parser, "--augment-budget", BUDGET)
    add_cache(parser, "--augment-cache")
    add_url(parser)


def files_of(args: Namespace) -> FitFiles:
    return FitFiles(args.train, args.valid, args.test, args.domains, args.columns, args.values)


def settings_of(args: Namespace) -> ParserSettings:
    user = TrainFlags.from_user(args.extra)
    return ParserSettings(
        args.aux, args.seed, user, args.subwords, args.subword_count, args.encoder
    )


def _augmenter_of(args: Namespace, settings: ParserSettings) -> InFit | None:
    if not args.augment:
        if args.url or args.augment_budget or args.augment_cache:
            raise InputError("--url, --augment-budget and --augment-cache need --augment WRITER")
        return None
    models = ModelSettings(args.augment, args.url, device="cpu" if settings.user.on_cpu else None)
    return InFit(models, args.augment_budget or BUDGET, args.augment_cache)


def run(args: Namespace) -> None:
    settings = settings_of(args)
    augmenter = _augmenter_of(args, settings)
    fit = Fit(files_of(args).read(), args.out, settings, augmenter)
    print(as_text(fit.run().scores), flush=True)
    if not args.encoder:
        note(f"a pretrained encoder is usually more accurate, and slower: --encoder {ENCODER}")
