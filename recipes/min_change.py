"""Prints what each `--min-change` costs: the share of sentences that keep a verified equivalent.

Usage: fairseq-para paraphrase WRITER FILE --relation equivalent --min-change 0 --nbest 12 |
       min_change.py
"""

import json
import sys
from statistics import mean

from fairseq_para.entailment.checks.wording import change
from fairseq_para.evaluation.tables import markdown

changes = [
    [change(answer["source"], found["text"]) for found in answer["paraphrases"]]
    for answer in map(json.loads, sys.stdin)
]
table = [["`--min-change`", "Sentences answered, %", "Change of the best answer, %"]]
for least in (0, 0.15, 0.3, 0.45, 0.6):
    best = [kept[0] for found in changes if (kept := [x for x in found if x >= least])]
    shares = len(best) / len(changes), mean(best or [0])
    table.append([f"{least:g}", *(f"{100 * share:.0f}" for share in shares)])
print(markdown(table))
