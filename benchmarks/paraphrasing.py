"""Sentences a second and peak memory of `paraphrase` and `augment`, at two sizes of input.

Usage: python benchmarks/paraphrasing.py MODEL NLI_FILE [ROWS]

`paraphrase` gets ROWS premises (default 128) in the three relations by turns, and `augment` half as
many rows, which hold as many sentences. Both then get ten times that. Times include loading.
"""

import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from measure import measured

from fairseq_para.entailment.nli import Example, read_nli
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.files.tables import write_table
from fairseq_para.files.writing import write_lines


def main(model: str, path: str, rows: str = "128") -> None:
    # No premise twice, since a repeated sentence is answered from a cache.
    examples = list({row.premise: row for row in read_nli(path).examples}.values())
    print("| Command | Sentences | A second | Peak memory |\n|---|---|---|---|")
    for name in ("paraphrase", "augment"):
        for size in (int(rows), 10 * int(rows)):
            with tempfile.TemporaryDirectory() as folder:
                given = Path(folder, "given.tsv")
                command = ["fairseq-para", name, model, str(given)]
                if name == "augment":
                    write_lines(given, write_table([Example._fields, *examples[: size // 2]]))
                    command += ["--out", str(Path(folder, "out.tsv"))]
                else:
                    asked = zip(examples[:size], cycle(PARAPHRASE_RELATIONS))
                    write_lines(given, (f"{row.premise}\t{relation}" for row, relation in asked))
                status, seconds, peak = measured(command, stdout=subprocess.DEVNULL)
            if status:
                sys.exit(status)
            print(
                f"| `{name}` | {size:,} | {size / seconds:.1f} | {peak / 1e9:.2f} GB |", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
