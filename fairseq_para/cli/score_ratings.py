"""Read filled rating sheets back: each system's means, and Krippendorff's alpha."""

import json
from argparse import ArgumentParser, Namespace

from fairseq_para.cli.kinds import add_fields, input_file
from fairseq_para.errors import InputError
from fairseq_para.evaluation.ratings import QUESTIONS, SCALES, read_answers, score_ratings
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.reading import read_json
from fairseq_para.files.versions import check_stamp


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sheets", type=input_file, nargs="+", metavar="FILE", help="one sheet for each rater")
    add("--key", type=input_file, required=True, metavar="FILE", help="key.json of rating-sheet")
    add_fields(parser)
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    check_stamp(stored := read_json(args.key), args.key)
    if "items" not in stored:
        raise InputError(f"{args.key} is not the key.json that rating-sheet wrote")
    if len({path.resolve() for path in args.sheets}) < len(args.sheets):
        raise InputError("a sheet is given twice, which would pass for agreement")
    key = stored["items"]
    scores = score_ratings(key, [read_answers(path, key, args.columns) for path in args.sheets])
    rows = [
        [
            name,
            scores["items"].get(name, ""),
            *("-" if values[q] is None else f"{values[q]:.2f}" for q in QUESTIONS),
        ]
        for name, values in [*scores["systems"].items(), ("Krippendorff's α", scores["alpha"])]
    ]
    header = ["System", "Items", *SCALES, "relation as asked, %"]
    print(json.dumps(scores, indent=2) if args.json else markdown([header, *rows]))
