"""Adds one intent to a model of all the others with `fit --start`, beside a fit of them all.

Usage: new_intent.py TRAIN TEST INTENT OUT [FAIRSEQ_TRAIN_FLAGS...]

Targets are JSON with an "intent". Times are the CPU seconds of each whole command. Finished models
are kept in OUT.
"""

import json
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import fairseq_para
from fairseq_para.cli.program import exit_status
from fairseq_para.datasets.corpus import read_corpus, table_lines
from fairseq_para.datasets.rows import Row
from fairseq_para.errors import CommandFailed, InputError
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.reading import read_json
from fairseq_para.files.writing import write_json, write_lines
from fairseq_para.text.matching import matches


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def fit(rows: list[Row], out: Path, *flags: str) -> float:
    """A stopped fit begins again, so that its time is whole."""
    train, record = out.with_suffix(".tsv"), out.with_suffix(".json")
    if not record.exists():
        shutil.rmtree(out, ignore_errors=True)
        write_lines(train, table_lines(rows))
        command = [sys.executable, "-m", "fairseq_para", "fit", "--train", train, "--out", out]
        before = children_seconds()
        if subprocess.run([*command, *flags], stdout=sys.stderr).returncode:
            raise CommandFailed(f"fitting {out} failed")
        write_json(record, {"seconds": children_seconds() - before})
    return read_json(record)["seconds"]


def main() -> None:
    if len(sys.argv) < 5:
        raise InputError("usage: new_intent.py TRAIN TEST INTENT OUT [FAIRSEQ_TRAIN_FLAGS...]")
    train, test = (read_corpus(path).rows for path in sys.argv[1:3])
    intent, out, flags = sys.argv[3], Path(sys.argv[4]), ["--", *sys.argv[5:]]

    def part(rows: list[Row], is_new: bool) -> list[Row]:
        return [row for row in rows if (json.loads(row.target)["intent"] == intent) == is_new]

    if not (part(train, True) and part(test, True)):
        raise InputError(f"both TRAIN and TEST need rows with the intent {intent}")
    seconds = {
        "others": fit(part(train, False), out / "others", *flags),
        "added": fit(part(train, True), out / "added", "--start", str(out / "others"), *flags),
        "all": fit(train, out / "all", *flags),
    }
    table: list[list[object]] = [["Model", "CPU seconds", "Other intents", intent]]
    for name, time in seconds.items():
        model, row = fairseq_para.load(out / name), [name, f"{time:.0f}"]
        for rows in (part(test, False), part(test, True)):
            outputs = model.predict((x.source for x in rows), min_confidence=0)
            row.append(100 * fmean(map(matches, outputs, (x.target for x in rows))))
        table.append(row)
    print(markdown(table))


if __name__ == "__main__":
    sys.exit(exit_status(main))
