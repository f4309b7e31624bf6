"""Score paraphrases by usefulness, variety, BLEU and consistency, beside cheap rules."""

import json
from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_nli_model, add_outputs
from fairseq_para.cli.kinds import add_device, add_fields, input_file
from fairseq_para.entailment.pairs import Pair, read_pairs, read_paraphrase_pairs
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.errors import InputError
from fairseq_para.evaluation.paraphrase_summary import as_tables
from fairseq_para.evaluation.score_paraphrases import score_systems
from fairseq_para.files.reading import name_of
from fairseq_para.paraphrasing.requests import read_requests
from fairseq_para.pretrained.choices import STRONG_JUDGE, ModelChoice


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_outputs(parser)
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--test", type=input_file, metavar="FILE", help="X<TAB>Y<TAB>relation lines")
    text = "with no references: the file that paraphrase was given"
    either("--requests", type=input_file, metavar="FILE", help=text)
    text = "the one asked for all --requests (default: each line's own, after its last tab)"
    add("--relation", type=str.lower, choices=PARAPHRASE_RELATIONS, help=text)
    add("--train", type=input_file, metavar="FILE", help="training pairs, to find unseen sources")
    add("--baseline", type=input_file, metavar="FILE", help="outputs to test the others against")
    add_fields(parser)
    add_nli_model(parser, "--judge", f"{STRONG_JUDGE}, 1.6 GB")
    add("--no-judge", action="store_true", help="leave out the slow scores, which need it")
    add_device(parser)
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    chosen = ModelChoice(args.judge or STRONG_JUDGE, "--judge", args.judge_labels)
    judge = None if args.no_judge else chosen
    pairs = _asked(args)
    train = read_pairs(args.train, args.columns) if args.train else None
    systems = score_systems(args.outputs, pairs, judge, args.device, train, args.baseline)
    judge_name = judge.name if judge else None
    if args.json:
        printed = {name: scores.to_json() for name, scores in systems.items()}
        print(json.dumps({"judge": judge_name, "systems": printed}, indent=2))
    else:
        print(as_tables(systems, judge_name))


def _asked(args: Namespace) -> list[Pair]:
    if args.test:
        if args.relation:
            raise InputError("the pairs of --test have their own relations; leave out --relation")
        return read_paraphrase_pairs(args.test, args.columns)
    requests = [*read_requests(args.requests, args.relation)]
    if not any(request.source for request in requests):
        raise InputError(f"{name_of(args.requests)} has no sentences; write one a line")
    return requests
