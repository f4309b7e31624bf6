"""emrQA, or the open stand-in for it -> OUT/KIND-SEED/{train,valid,test}.tsv.

Usage: emrqa.py DATA OUT SPLIT...     where a SPLIT is such as realistic-1 or naive-3

DATA holds either
  *-ql.csv, or else data.json    emrQA, from portal.dbmi.hms.harvard.edu under its agreement
  emrqa/templates-all.csv        github.com/panushri25/emrQA, templates
  and clinical/{medication,problem,test,treatment}.txt, one name a line, for the stand-in

It prints which of the two it found. FILLINGS (default 200) caps emrQA's rows for each template.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fairseq_para.cli.main import exit_status
from fairseq_para.datasets.emrqa import stand_in
from fairseq_para.datasets.emrqa.restricted import read_questions
from fairseq_para.datasets.emrqa.splits import split_questions
from fairseq_para.datasets.emrqa.templates import read_templates
from fairseq_para.datasets.prepare import Splits, write_splits
from fairseq_para.errors import InputError
from fairseq_para.progress import note


def corpus_in(data: Path) -> tuple[str, Callable[[bool, int], Splits]]:
    if files := sorted(data.glob("*-ql.csv")) or sorted(data.glob("data.json")):
        fillings, skipped = os.environ.get("FILLINGS", "200"), Counter[str]()
        if not fillings.isdecimal():
            raise InputError(f"FILLINGS must be a whole number, not {fillings!r}")
        note(f"reading {', '.join(map(str, files))}")
        forms = read_questions(files, skipped)
        for cause, count in (+skipped).items():
            note(f"skipped {count:,} questions {cause}")
        return "emrQA", partial(split_questions, forms, fillings=int(fillings))
    templates = data / "emrqa/templates-all.csv"
    if not templates.exists():
        raise InputError(f"{data} has no -ql.csv, data.json or emrqa/templates-all.csv")
    names = stand_in.read_names(data / "clinical")
    return "The clinical stand-in, not emrQA", partial(
        stand_in.build, read_templates(templates), names
    )


def main() -> None:
    wanted = [re.fullmatch(r"(naive|realistic)-(\d+)", split) for split in sys.argv[3:]]
    if not wanted or not all(wanted):
        raise InputError("usage: emrqa.py DATA OUT SPLIT..., with splits such as realistic-1")
    title, split = corpus_in(Path(sys.argv[1]))
    for found in filter(None, wanted):
        write_splits(split(found[1] == "realistic", int(found[2])), Path(sys.argv[2], found[0]), [])
    print(title)


if __name__ == "__main__":
    sys.exit(exit_status(main))
