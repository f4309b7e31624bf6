"""Splits a corpus, and writes it for `fit` and for fairseq-preprocess."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from fairseq_para.corpora.files import SUFFIXES, read_corpus, table_lines, write_aligned
from fairseq_para.corpora.rows import Row
from fairseq_para.corpora.splits import SPLITTERS, shared_templates, template_of, without_leaks
from fairseq_para.corpora.text import write_lines
from fairseq_para.errors import InputError
from fairseq_para.workflows.progress import note

SPLITS = ("train", "valid", "test")

Splits = dict[str, list[Row]]


def split_rows(
    rows: list[Row], given: Splits, shares: dict[str, float], kind: str, seed: int
) -> Splits:
    """Hold out of `rows` a share, counted on all of them, for each split that is not `given`."""
    if sum(share for name, share in shares.items() if name not in given) >= 1:
        raise InputError("--valid-share and --test-share leave no training rows; lower them")
    splits, total = dict(given), len(rows)
    for name in ("test", "valid"):
        if name not in given and shares[name]:
            rows, splits[name] = SPLITTERS[kind](rows, shares[name] * total / len(rows), seed)
            if not splits[name]:
                cause = (
                    "no meaning has a wording to spare" if kind == "realistic" else "too few rows"
                )
                raise InputError(
                    f"cannot hold out {name} rows in a {kind} split: {cause}; "
                    f"add rows or give --{name}-share 0"
                )
    splits["train"] = without_leaks(rows, [row for held in splits.values() for row in held])
    splits = {name: splits[name] for name in SPLITS if name in splits}
    for first, second in combinations(splits, 2):
        shared = shared_templates(splits[first], splits[second])
        if shared and kind == "realistic":
            raise InputError(
                f"the split is not realistic: {first} and {second} share {len(shared):,} "
                f"template(s), such as {min(shared)!r}; remove them from one, or use --split naive"
            )
    return splits


def write_splits(splits: Splits, out: Path, inputs: Sequence[Path]) -> None:
    """Replace the splits in `out`, which must not hold the `inputs` under the same names."""
    files = {
        name: [out / f"{name}.{end}" for end in ("tsv", *SUFFIXES.values())] for name in SPLITS
    }
    read = {path.resolve() for path in inputs}
    for path in (path for paths in files.values() for path in paths if path.resolve() in read):
        raise InputError(f"{path} is an input and would be overwritten; use another --out")
    for name in SPLITS:
        if name in splits:
            write_lines(out / f"{name}.tsv", table_lines(splits[name]))
            write_aligned(out / name, splits[name])
        elif stale := [path for path in files[name] if path.exists()]:
            note(f"{stale[0]} is left from before and is not part of this split")


def audit(out: Path, names: Sequence[str]) -> list[str]:
    """The size and overlap of the splits, counted afresh from the written files."""
    splits = {name: read_corpus(out / f"{name}.tsv").rows for name in names}
    sizes = [
        f"{name}: {len(rows):,} rows, {len(set(map(template_of, rows))):,} templates"
        for name, rows in splits.items()
    ]
    return sizes + [
        f"templates in both {first} and {second}: "
        f"{len(shared_templates(splits[first], splits[second])):,}"
        for first, second in combinations(splits, 2)
    ]
