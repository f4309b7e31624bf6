"""How well a fresh classifier tells the requested relation from a system's output alone.

Usage: hypothesis_only.py OUT SYSTEM...

OUT is the folder of erap_table.sh. Each distinct source of its sample is decoded in all three
relations, so nothing in a source gives the relation away and guessing scores 33.3. The classifier
is of the adversary's kind, is trained from nothing, and is cross-validated by source.
"""

import random
import sys
from pathlib import Path

import fairseq_para
from fairseq_para.entailment.pairs import Pair, read_paraphrase_pairs
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.evaluation.tables import markdown
from fairseq_para.rewards.adversary import Adversary

FOLDS, EPOCHS, BATCH = 5, 10, 32
TUNED = ("Pre-trained-A", "Consistency", "Plus-similarity", "Plus-diversity", "ERAP-A")


def accuracy(pairs: list[Pair], sources: list[str]) -> float:
    hits, chance = [], random.Random(1)
    for fold in range(FOLDS):
        held = set(sources[fold::FOLDS])
        lessons, classifier = [pair for pair in pairs if pair.source not in held], Adversary()
        for _ in range(EPOCHS):
            chance.shuffle(lessons)
            for start in range(0, len(lessons), BATCH):
                classifier.learn(lessons[start : start + BATCH])
        hits += classifier.hits([pair for pair in pairs if pair.source in held])
    return 100 * sum(hits) / len(hits)


def main(out: str, *systems: str) -> None:
    sources = sorted({pair.source for pair in read_paraphrase_pairs(Path(out, "sick/sample.tsv"))})
    rows = []
    for system in (name for name in TUNED if name in systems):
        model = fairseq_para.load(Path(out, system, "checkpoint_best.pt"))
        written = {x: model.paraphrase(sources, x, fast=True) for x in PARAPHRASE_RELATIONS}
        pairs = [
            Pair(source, output, relation)
            for relation, outputs in written.items()
            for source, output in zip(sources, outputs, strict=True)
        ]
        example = len(sources) // 2
        rows.append([system, accuracy(pairs, sources), *(x[example] for x in written.values())])
    if rows:
        print(f"{len(sources)} sources. The example is: {sources[example]}\n")
        print(markdown([["System", "Relation told from the output", *PARAPHRASE_RELATIONS], *rows]))


if __name__ == "__main__":
    main(*sys.argv[1:])
