"""Sorts a parser's test errors into wrong values and wrong forms, or targets less their values.

Usage: error_kinds.py RUN...

Each RUN is the folder of a finished `fit --test`. Runs whose folders have one name are pooled.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from fairseq_para.codec.text import TextCodec
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.lines import from_line
from fairseq_para.files.reading import read_lines
from fairseq_para.parsing.compare_runs import StoredRun
from fairseq_para.text.matching import matches

KINDS = RIGHT, VALUE, SEEN_FORM, NEW_FORM = (
    "Right",
    "Right form, wrong value",
    "Another form of training",
    "A form that training lacks",
)


def kinds_in(run: StoredRun) -> Iterator[str]:
    sides = (map(from_line, read_lines(run.folder.text / f"train.{x}")) for x in ("src", "tgt"))
    reader = TextCodec.fit(train := [*zip(*sides, strict=True)]).read
    seen = {reader(*pair).form for pair in train}
    for row, output in zip(run.rows, run.outputs, strict=True):
        if matches(output, row.target):
            yield RIGHT
        elif (form := reader(row.source, output).form) == reader(row.source, row.target).form:
            yield VALUE
        else:
            yield SEEN_FORM if form in seen else NEW_FORM


def main(*runs: str) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for path in map(Path, runs):
        counts[path.name].update(kinds_in(StoredRun(path)))
    rows = [
        [name, *(f"{100 * found[kind] / found.total():.1f}" for kind in KINDS)]
        for name, found in counts.items()
    ]
    print(markdown([["System", *KINDS], *rows]))


if __name__ == "__main__":
    main(*sys.argv[1:])
