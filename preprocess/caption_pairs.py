"""Prints the most alike pairs of captions of one image, leaving out the images that SICK uses.

Usage: caption_pairs.py SICK_FILE COUNT CAPTIONS...

Line i of each CAPTIONS file describes the same image. Most such pairs are no paraphrases, and
those that share most words are the likeliest to be worth the oracle's time.
"""

import heapq
import sys
from itertools import combinations

from fairseq_para.datasets.corpus import read_aligned_lines
from fairseq_para.entailment.checks.wording import is_unchanged, overlap
from fairseq_para.files.reading import read_lines
from fairseq_para.text.tokens import letters


def main(sick: str, count: str, *files: str) -> None:
    # Every cell, so SICK's own sentences and the captions that they were made from.
    used = {letters(cell) for line in read_lines(sick) for cell in line.split("\t")}
    images = list(zip(*read_aligned_lines({path: path for path in files}).values(), strict=True))
    kept = [captions for captions in images if used.isdisjoint(map(letters, captions))]
    print(f"left out {len(images) - len(kept):,} images that SICK uses", file=sys.stderr)
    pairs = (pair for captions in kept for pair in combinations(captions, 2))
    for pair in heapq.nlargest(
        int(count), (x for x in pairs if not is_unchanged(*x)), key=lambda x: overlap(*x)
    ):
        print(*pair, sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
