"""How often an oracle confirms a near miss as a paraphrase, alone and behind the checks.

Usage: near_misses.py [ORACLE...]

The pairs of near_misses.tsv are model-written. Those of the kind "true" are real paraphrases, and
show what the checks cost.
"""

import sys
from collections import defaultdict
from pathlib import Path

from fairseq_para.entailment.checks import failed_check
from fairseq_para.entailment.oracle import Oracle
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.evaluation.tables import markdown
from fairseq_para.files.reading import read_lines
from fairseq_para.pretrained.choices import ORACLE, ModelChoice


def main(*names: str) -> None:
    kinds = defaultdict(list)
    _, *lines = read_lines(Path(__file__).with_suffix(".tsv"))
    for kind, *texts in (line.split("\t") for line in lines):
        kinds[kind].append(Pair(*texts))
    for name in names or [ORACLE]:
        oracle, rows = Oracle(ModelChoice(name, "ORACLE")), []
        for kind, pairs in kinds.items():
            labelled = (
                Pair(*x[:2], y) for x, y in zip(pairs, oracle.relations(pairs), strict=True)
            )
            confirmed = [pair for pair in labelled if pair.relation in PARAPHRASE_RELATIONS]
            passed = [pair for pair in confirmed if not failed_check(pair)]
            rows.append([kind, len(pairs), len(confirmed), len(passed)])
            if kind != "true":
                print(
                    *(f"let through: {pair.line()}\n" for pair in passed),
                    sep="",
                    end="",
                    file=sys.stderr,
                )
        print(markdown([["Kind", "Pairs", f"Confirmed by {name}", "And past the checks"], *rows]))


if __name__ == "__main__":
    main(*sys.argv[1:])
