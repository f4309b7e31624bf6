"""Score paraphrases by BLEU, diversity, iBLEU and consistency, beside copying and cheap rules."""

import json
from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import (
    add_device,
    add_fields,
    add_nli_model,
    add_paraphrase_files,
    input_file,
)
from fairseq_para.entailment.pairs import read_pairs, read_paraphrase_pairs
from fairseq_para.evaluation.paraphrase_summary import as_tables
from fairseq_para.evaluation.score_paraphrases import score_systems
from fairseq_para.pretrained.choices import JUDGE, ModelChoice


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_paraphrase_files(parser)
    add("--train", type=input_file, metavar="FILE", help="training pairs, to find unseen sources")
    add("--baseline", type=input_file, metavar="FILE", help="outputs to test the others against")
    add_fields(parser)
    add_nli_model(parser, "--judge", JUDGE)
    add("--no-judge", action="store_true", help="leave out consistency, which takes most time")
    add_device(parser)
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    judge = (
        None if args.no_judge else ModelChoice(args.judge or JUDGE, "--judge", args.judge_labels)
    )
    pairs = read_paraphrase_pairs(args.test, args.columns)
    train = read_pairs(args.train, args.columns) if args.train else None
    systems = score_systems(args.outputs, pairs, judge, args.device, train, args.baseline)
    judge_name = judge.name if judge else None
    if args.json:
        printed = {name: scores.to_json() for name, scores in systems.items()}
        print(json.dumps({"judge": judge_name, "systems": printed}, indent=2))
    else:
        print(as_tables(systems, judge_name))
