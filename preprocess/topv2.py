"""TOPv2's low-resource splits -> OUT/SPLIT/{train,valid,test}.tsv.

Usage: topv2.py DATA OUT SPLIT...     where a SPLIT is such as weather-25 or reminder-500-sources

DATA holds the files of Chen et al. (2020), gzipped or not, from
dl.fbaipublicfiles.com/topv2/TOPv2_Dataset.zip: DOMAIN_test.tsv, DOMAIN_train.tsv and
low_resource_splits/DOMAIN_{train,valid}_{25,500}spis.tsv.

With -sources, training also has SOURCE_ROWS (default 2000) random rows of each source domain that
DATA holds. The target's rows are then repeated to about a fifth of all, or they would be drowned.
"""

import os
import random
import re
import sys
from pathlib import Path

from fairseq_para.cli.program import exit_status
from fairseq_para.datasets.corpus import read_corpus, table_lines
from fairseq_para.datasets.rows import Row
from fairseq_para.datasets.splits import SEED
from fairseq_para.errors import InputError
from fairseq_para.files.writing import write_lines
from fairseq_para.progress import note

SOURCE_DOMAINS = ("alarm", "event", "messaging", "music", "navigation", "timer")
SOURCE_ROWS_A_TARGET_ROW = 4


def find(data: Path, name: str) -> Path | None:
    return next((x for x in (data / f"{name}.tsv", data / f"{name}.tsv.gz") if x.exists()), None)


def rows_of(data: Path, name: str) -> list[Row]:
    if not (path := find(data, name)):
        raise InputError(f"{data} has no {name}.tsv; see the top of preprocess/topv2.py")
    return [Row(row.source, row.target) for row in read_corpus(path).rows]


def with_sources(data: Path, target: list[Row]) -> list[Row]:
    count = os.environ.get("SOURCE_ROWS", "2000")
    if not count.isdecimal():
        raise InputError(f"SOURCE_ROWS must be a whole number, not {count!r}")
    domains = [domain for domain in SOURCE_DOMAINS if find(data, f"{domain}_train")]
    if not domains:
        raise InputError(f"{data} has no source domain, such as {SOURCE_DOMAINS[0]}_train.tsv")
    sources = []
    for domain in domains:
        rows = rows_of(data, f"{domain}_train")
        sources += random.Random(SEED).sample(rows, min(int(count), len(rows)))
    repeats = max(1, round(len(sources) / SOURCE_ROWS_A_TARGET_ROW / len(target)))
    note(f"{len(sources):,} rows of {', '.join(domains)}, and {len(target):,} rows {repeats} times")
    return sources + target * repeats


def main() -> None:
    wanted = [re.fullmatch(r"([a-z]+)-(\d+)(-sources)?", split) for split in sys.argv[3:]]
    if not wanted or not all(wanted):
        raise InputError("usage: topv2.py DATA OUT SPLIT..., with splits such as weather-25")
    data = Path(sys.argv[1])
    for found in filter(None, wanted):
        domain, spis, has_sources = found.groups()
        names = {x: f"low_resource_splits/{domain}_{x}_{spis}spis" for x in ("train", "valid")}
        splits = {x: rows_of(data, name) for x, name in names.items()}
        splits["test"] = rows_of(data, f"{domain}_test")
        if has_sources:
            splits["train"] = with_sources(data, splits["train"])
        for split, rows in splits.items():
            write_lines(Path(sys.argv[2], found[0], f"{split}.tsv"), table_lines(rows))


if __name__ == "__main__":
    sys.exit(exit_status(main))
