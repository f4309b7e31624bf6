"""Prints the tables of `score-paraphrases --json`, and plots strict consistency against iBLEU.

Usage: trade_off.py SCORES_JSON OUT_SVG
"""

import sys
from pathlib import Path

from fairseq_para.evaluation.charts import scatter_chart
from fairseq_para.evaluation.paraphrase_scores import SystemScores
from fairseq_para.evaluation.paraphrase_summary import as_tables
from fairseq_para.files.reading import read_json
from fairseq_para.files.writing import write_lines

results = read_json(Path(sys.argv[1]))
systems = {name: SystemScores.from_json(printed) for name, printed in results["systems"].items()}
print(f"\n{as_tables(systems, results['judge'])}")
points = {
    name: (scores.overall["ibleu"], scores.overall["strict_consistency"])
    for name, scores in systems.items()
    if name != "References"
}
write_lines(Path(sys.argv[2]), [scatter_chart("iBLEU", "Strict consistency", points)])
