"""Check paraphrases from any tool: X<TAB>Y<TAB>relation in, the row and ok or a reason out."""

from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_checks, add_nli_model, add_speed_choices
from fairseq_para.cli.kinds import add_fields, add_input, fraction
from fairseq_para.entailment.verify import Verifying
from fairseq_para.memory import bound_kernel_caches
from fairseq_para.pretrained.choices import LARGE_ORACLE, ModelChoice
from fairseq_para.progress import note


def add_arguments(parser: ArgumentParser) -> None:
    add_input(parser, "the pairs, each with equivalent, forward or reverse")
    add_checks(parser)
    parser.add_argument(
        "--min-change",
        type=fraction,
        default=0,
        metavar="SHARE",
        help="also refuse copies, and an equivalent that changes a smaller share of the words",
    )
    add_fields(parser)
    add_nli_model(parser, "--oracle", LARGE_ORACLE)
    add_speed_choices(parser)


def run(args: Namespace) -> None:
    bound_kernel_caches()
    oracle = ModelChoice(args.oracle or LARGE_ORACLE, "--oracle", args.oracle_labels, args.int8)
    verifying = Verifying(oracle, args.device, args.keep, args.min_change)
    for line in verifying.lines(args.file, args.columns):
        print(line, flush=True)
    note(verifying.summary())
