"""Write a blinded, shuffled CSV sheet on which people can rate paraphrases, and its key."""

from argparse import ArgumentParser, Namespace

from fairseq_para.cli.arguments import add_paraphrase_files, add_seed
from fairseq_para.cli.kinds import add_fields, output_folder, positive_integer
from fairseq_para.entailment.pairs import read_paraphrase_pairs
from fairseq_para.errors import InputError
from fairseq_para.evaluation.ratings import make_sheet
from fairseq_para.evaluation.score_paraphrases import read_systems
from fairseq_para.files.versions import stamp
from fairseq_para.files.writing import write_json, write_lines
from fairseq_para.progress import note


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_paraphrase_files(parser)
    add(
        "--out", type=output_folder, required=True, metavar="DIR", help="for sheet.csv and key.json"
    )
    add("--inputs", type=positive_integer, default=100, metavar="N", help="default: %(default)s")
    add_fields(parser)
    add_seed(parser)


def run(args: Namespace) -> None:
    sheet_file, key_file = args.out / "sheet.csv", args.out / "key.json"
    if sheet_file.exists() or key_file.exists():
        raise InputError(f"{args.out} holds a sheet, which may be in use; use a new --out")
    pairs = read_paraphrase_pairs(args.test, args.columns)
    sheet, key = make_sheet(read_systems(args.outputs, pairs), pairs, args.inputs, args.seed)
    write_json(key_file, stamp(items=key))
    write_lines(sheet_file, [sheet.removesuffix("\n")])
    note(f"give each rater a copy of {sheet_file} ({len(key):,} items), and keep {key_file}")
