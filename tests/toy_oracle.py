"""An oracle whose answers a reader can work out."""

import re

from fairseq_para.entailment.oracle import Oracle
from fairseq_para.entailment.relations import CLASSES


class Deleter(Oracle):
    """Like a real one, it takes any deletion to say less. "Awake" contradicts "asleep"."""

    def __init__(self):
        self.asked = []

    def chances(self, pairs):
        self.asked += pairs
        return [{x: 0.8 if x == self._class(pair) else 0.1 for x in CLASSES} for pair in pairs]

    def _class(self, pair):
        premise, hypothesis = (set(re.findall(r"\w+", text.lower())) for text in pair[:2])
        if premise ^ hypothesis == {"awake", "asleep"}:
            return "contradiction"
        return "entailment" if hypothesis <= premise else "neutral"
