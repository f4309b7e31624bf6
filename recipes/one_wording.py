"""Prints a parsing set cut down to the first wording of each target, names aside.

Usage: one_wording.py FILE
"""

import sys

from fairseq_para.datasets.corpus import read_corpus, table_lines
from fairseq_para.text.names import wordings_and_frames

rows = read_corpus(sys.argv[1]).rows
frames = wordings_and_frames((row.source.split(), row.target.split()) for row in rows)
first: dict[object, object] = {}
kept = [
    row
    for row, (wording, frame) in zip(rows, frames, strict=True)
    if first.setdefault(frame, wording) == wording
]
print(*table_lines(kept), sep="\n")
