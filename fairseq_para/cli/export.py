"""Write a parser as ONNX graphs and JSON, for fairseq-para-runtime."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_para.cli.kinds import output_folder
from fairseq_para.progress import note


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model folder, or one checkpoint file")
    add("--out", type=output_folder, required=True, metavar="DIR", help="the folder to deploy")


def run(args: Namespace) -> None:
    from fairseq_para.parsing.export import export  # Imports torch, which takes seconds.

    export(args.model, args.out)
    size = sum(path.stat().st_size for path in args.out.iterdir())
    note(f"wrote {args.out}, {size / 1e6:.1f} MB")
