"""Pairs that an NLI model judges both ways in a CPU second, and its agreement with their labels.

Usage: python benchmarks/oracle.py PAIRS

PAIRS holds each pair in both directions, as preprocess/sick.sh writes them.
"""

import sys
import time

from fairseq_para.entailment.oracle import Oracle
from fairseq_para.entailment.pairs import read_paraphrase_pairs
from fairseq_para.pretrained.choices import FAST_ORACLE, JUDGE, LARGE_ORACLE, ORACLE, ModelChoice


def main(path: str) -> None:
    pairs = read_paraphrase_pairs(path)
    for name, int8 in [
        (LARGE_ORACLE, False),
        (ORACLE, False),
        (FAST_ORACLE, False),
        (FAST_ORACLE, True),
        (JUDGE, False),
    ]:
        oracle = Oracle(ModelChoice(name, "--oracle", int8=int8), "cpu")
        start = time.process_time()
        relations = oracle.relations(pairs)
        speed = len({frozenset(pair[:2]) for pair in pairs}) / (time.process_time() - start)
        agreed = sum(x == pair.relation for x, pair in zip(relations, pairs, strict=True))
        print(f"{name}{', int8' * int8}: {speed:.0f} a second, {agreed / len(pairs):.1%} agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
