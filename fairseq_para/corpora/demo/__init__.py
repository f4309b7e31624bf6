"""The quickstart's corpus: requests to a library desk. Its templates are model-written, and its
names are made up from syllables."""

import random
from collections import defaultdict
from pathlib import Path

from fairseq_para.corpora.files import read_corpus
from fairseq_para.corpora.rows import Row

FILLINGS = 6
_TEMPLATES_A_FILLING = 3

_SYLLABLES = (
    "ba",
    "dor",
    "el",
    "fi",
    "gan",
    "ho",
    "ka",
    "lu",
    "mir",
    "no",
    "pel",
    "ra",
    "su",
    "ve",
)
_WORDS_IN_NAME = {"person": (2, 2), "title": (1, 3), "town": (1, 1)}


def demo_rows(seed: int = 1) -> list[Row]:
    """Each template with `FILLINGS` sets of names. A few templates of one meaning share each set,
    and so a target, which makes those rows paraphrases."""
    generator = random.Random(seed)
    templates = defaultdict(list)
    for row in read_corpus(Path(__file__).with_name("templates.tsv")).rows:
        templates[row.target].append(row.source)
    rows = []
    for form, wordings in templates.items():
        for _ in range(FILLINGS):
            shuffled = generator.sample(wordings, len(wordings))
            for start in range(0, len(shuffled), _TEMPLATES_A_FILLING):
                names = {slot: _name(generator, slot) for slot in _WORDS_IN_NAME}
                rows += [
                    Row(wording.format(**names), form.format(**names), template=wording)
                    for wording in shuffled[start : start + _TEMPLATES_A_FILLING]
                ]
    return rows


def _name(generator: random.Random, slot: str) -> str:
    words = range(generator.randint(*_WORDS_IN_NAME[slot]))
    return " ".join("".join(generator.choices(_SYLLABLES, k=4)).title() for _ in words)
