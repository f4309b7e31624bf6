"""How far a parser's sentence embeddings have collapsed towards one vector.

Usage: collapse.py ROWS MODEL...

The last column is the share of their squared length that their mean accounts for.
"""

import sys
from pathlib import Path

from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.evaluation.cosines import mean_cosines, sentences_of
from fairseq_para.evaluation.tables import markdown
from fairseq_para.parsing.inspection import Inspector
from fairseq_para.training.stored_model import StoredModel


def main(rows: str, *models: str) -> None:
    sentences = sentences_of(read_corpus(rows).rows)
    table = [["Model", "Cosine of paraphrases", "Cosine of other pairs", "Share of the mean, %"]]
    for model in models:
        vectors = Inspector(StoredModel(Path(model))).vectors(sentences)
        if not (cosines := mean_cosines(vectors, sentences)):
            sys.exit(f"{rows} needs rows that are paraphrases, and rows that are not")
        share = (vectors.mean(0) ** 2).sum() / (vectors**2).sum(1).mean()
        table.append([model, *(f"{x:.2f}" for x in cosines), f"{100 * share:.0f}"])
    print(markdown(table))


if __name__ == "__main__":
    main(*sys.argv[1:])
