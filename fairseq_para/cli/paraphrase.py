"""Write one paraphrase for each line, in the relation that you ask for."""

from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_paraphraser, add_search
from fairseq_para.cli.kinds import add_input, positive_integer
from fairseq_para.cli.settings import call_with
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.memory import bound_kernel_caches
from fairseq_para.paraphrasing.paraphrase import ParaphraseSettings, paraphrase_file
from fairseq_para.paraphrasing.sampling import ModelSettings, SearchSettings


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_paraphraser(parser)
    add_input(parser, "one sentence a line")
    add(
        "--relation",
        type=str.lower,
        choices=PARAPHRASE_RELATIONS,
        help="say the same, less or more (default: each line's own, after its last tab)",
    )
    add("--nbest", type=positive_integer, metavar="N", help="print N with scores, as JSON Lines")
    add("--pairs", action="store_true", help="print X<TAB>Y<TAB>relation, as fit-paraphraser reads")
    add("--unconfirmed", action="store_true", help="also give drafts that do not qualify")
    add_search(parser)
    add(
        "--similarity-model",
        metavar="MODEL",
        help="the encoder of MoverScore (default: a folder's own, or none)",
    )


def run(args: Namespace) -> None:
    bound_kernel_caches()
    settings, search = call_with(ParaphraseSettings, args), call_with(SearchSettings, args)
    for line in paraphrase_file(args.file, settings, call_with(ModelSettings, args), search):
        print(line, flush=True)
