"""Compare runs of fit: means over splits, paired tests, cosines, and attention and copy maps."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_para.cli.kinds import output_folder, positive_integer
from fairseq_para.evaluation.comparison import table
from fairseq_para.evaluation.scores import METRICS
from fairseq_para.evaluation.tables import markdown
from fairseq_para.parsing.compare_runs import line_up, report
from fairseq_para.progress import note


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    text = "folders of fit --test; those with one name, as in split1/both split2/both, are a system"
    add("runs", type=Path, nargs="+", metavar="DIR", help=text)
    add("--out", type=output_folder, required=True, metavar="DIR", help="where the report goes")
    add("--baseline", metavar="NAME", help="the system to test the others against (default: first)")
    add("--metric", choices=METRICS, help="default: the one that chose the first run's checkpoint")
    add(
        "--example",
        type=positive_integer,
        action="append",
        default=[],
        metavar="N",
        help="draw maps for this test row; can be repeated (default: the first disagreement)",
    )


def run(args: Namespace) -> None:
    comparison = report(line_up(args.runs), args.baseline, args.metric, args.example, args.out)
    print(markdown(table(comparison)))
    note(f"wrote {args.out / 'report.html'}")
