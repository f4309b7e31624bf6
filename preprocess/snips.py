"""The Snips benchmark -> OUT/{train,test}.tsv, the `requests` set of request<TAB>JSON rows.

Usage: snips.py DATA OUT

DATA holds, at any depth and gzipped or not, train_INTENT.json and validate_INTENT.json of Coucke et
al. (2018): github.com/sonos/nlu-benchmark, 2017-06-custom-intent-engines. The test rows are all the
validate_ rows, and the training rows a random 1,000 of the others in which no slot occurs twice.
The rest of those go to spare.tsv, on which settings can be compared without reading the test rows.
A DATA that holds train.tsv and test.tsv already is taken as it is.
"""

import random
import re
import sys
from pathlib import Path

from fairseq_para.cli.program import exit_status
from fairseq_para.datasets.requests import Request, target_of
from fairseq_para.datasets.snips import SnipsFile
from fairseq_para.errors import InputError
from fairseq_para.files.documents import Opened
from fairseq_para.files.reading import read_lines
from fairseq_para.files.writing import write_lines

TRAIN_ROWS, SEED = 1000, 0


def published(data: Path, prefix: str) -> list[Request]:
    """The train_INTENT_full.json beside these files is left out."""
    name = re.compile(rf"{prefix}_([A-Za-z]+)\.json(\.gz)?")
    paths = {found[1]: path for path in data.rglob("*") if (found := name.fullmatch(path.name))}
    if not paths:
        raise InputError(f"{data} has neither {prefix}_INTENT.json nor train.tsv and test.tsv")
    return [
        request
        for intent in sorted(paths)
        for request in SnipsFile(Opened(paths[intent])).requests()
    ]


def line_of(request: Request) -> str:
    slots = [(name, " ".join(value.split())) for name, value in request.slots]
    return f"{' '.join(request.text.split())}\t{target_of(request.intent, slots)}"


def splits_in(data: Path) -> dict[str, list[str]]:
    ready = {split: data / f"{split}.tsv" for split in ("train", "test")}
    if all(path.exists() for path in ready.values()):
        return {split: [*read_lines(path)] for split, path in ready.items()}
    plain = [x for x in published(data, "train") if len(dict(x.slots)) == len(x.slots)]
    train = random.Random(SEED).sample(plain, min(TRAIN_ROWS, len(plain)))
    texts = {request.text for request in train}
    spare = [request for request in plain if request.text not in texts]
    splits = {"train": train, "test": published(data, "validate"), "spare": spare}
    return {split: [*map(line_of, rows)] for split, rows in splits.items() if rows}


def main() -> None:
    if len(sys.argv) != 3:
        raise InputError("usage: snips.py DATA OUT")
    data, out = map(Path, sys.argv[1:])
    if data.resolve() == out.resolve():
        raise InputError("OUT is the same folder as DATA; use another")
    for split, lines in splits_in(data).items():
        write_lines(out / f"{split}.tsv", lines)


if __name__ == "__main__":
    sys.exit(exit_status(main))
