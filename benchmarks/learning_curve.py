"""Plots exact match against the number of training rows, for `fit` and for a CRF.

Usage: python benchmarks/learning_curve.py OUT CRF_PYTHON PLOT_SVG

OUT is that of recipes/few_rows.sh, run with sets such as requests-70. Each point is the mean of the
seeds that have finished. CRF_PYTHON is as for parsers.py.
"""

import sys
from argparse import Namespace
from collections import defaultdict
from pathlib import Path
from statistics import mean

from parsers import result_of

from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.evaluation.charts import line_chart_file
from fairseq_para.evaluation.scores import Outputs
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.reading import read_json
from fairseq_para.files.writing import write_lines

NAMES = {
    "plain": "fit",
    "plain+augmented": "fit --augment",
    "encoder": "fit --encoder",
    "encoder+augmented": "fit --encoder --augment",
}


def crf_score(folder: Path, python: str) -> float:
    train, test = read_corpus(folder / "train.tsv"), read_corpus(folder / "test.tsv")
    args = Namespace(out=folder, crf_python=python, bart=None, bart_minutes=None, encoder=None)
    args.plain_model = args.encoder_model = None
    result = result_of("crf-intent", args, train, [row.source for row in test.rows])
    return Outputs(result.outputs, test.rows).scores()["exact_match"]


def main(out: str, python: str, plot: str) -> None:
    folders = {int(x.name.partition("-")[2]): x for x in Path(out, "test").glob("requests-*")}
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for rows, folder in sorted(folders.items()):
        for system, name in NAMES.items():
            if runs := [*folder.glob(f"seed-*/{system}/metrics.json")]:
                curves[name][rows] = mean(read_json(path)["exact_match"] for path in runs)
        curves["CRF"][rows] = crf_score(folder, python)
    if not curves:
        sys.exit(f"{out} has no test/requests-N; run recipes/few_rows.sh first")
    table = [["Training rows", *map(str, sorted(folders))]]
    for name, points in curves.items():
        table.append([name, *(f"{points[x]:.1f}" if x in points else "" for x in sorted(folders))])
    print(markdown(table))
    series = {name: [*points.items()] for name, points in curves.items()}
    write_lines(Path(plot), [line_chart_file("Exact match on requests", "Training rows", series)])


if __name__ == "__main__":
    main(*sys.argv[1:])
