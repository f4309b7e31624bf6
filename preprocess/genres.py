"""Sentences of seven genres -> OUT/{valid,spare,test}.txt, and their genres in OUT/*.genres.

Usage: genres.py DATA OUT

Settings are chosen on valid.txt and spare.txt, so that test.txt takes no part in tuning.
DATA holds:

  nli/taxinli10k.tsv.gz            MultiNLI's premises by genre: github.com/microsoft/TaxiNLI
  requests/test.tsv                the Snips requests, as snips.py writes them
  en-cs/tatoeba/tatoeba.en         github.com/Helsinki-NLP/OPUS-MT-testsets
  paraphrase/captions/val.1.en.gz  github.com/multi30k/dataset, task2
"""

import random
import re
import sys
from collections.abc import Iterable, Mapping
from itertools import cycle, islice
from pathlib import Path

from fairseq_para.cli.program import exit_status
from fairseq_para.errors import InputError
from fairseq_para.files.reading import read_lines
from fairseq_para.files.writing import write_lines
from fairseq_para.text.tokens import letters

SIZES, SEED = {"spare": 105, "valid": 30, "test": 105}, 0
FEWEST_WORDS, MOST_WORDS = 6, 30
# Those of MultiNLI's matched set, but for telephone speech, which has no marks.
WRITTEN_GENRES = ("fiction", "government", "slate", "travel")
# A capital, an end mark, and between them no other end mark, stray quote or mojibake.
WHOLE_SENTENCE = re.compile(r"[A-Z](?:[\w ,'’$%():;/-]|(?<=\d)\.(?=\d))*\w[.?!]", re.ASCII)
# MultiNLI's text has lost its dashes and italics, which leaves such gaps.
GAP = re.compile(r"  | [,;:']")


def is_whole(text: str) -> bool:
    return (
        FEWEST_WORDS <= len(text.split()) <= MOST_WORDS
        and bool(WHOLE_SENTENCE.fullmatch(text))
        and not GAP.search(text)
        and text.count("(") == text.count(")")
    )


def texts_in(data: Path) -> dict[str, list[str]]:
    header, *rows = (line.split("\t") for line in read_lines(data / "nli/taxinli10k.tsv.gz"))
    records = [dict(zip(header, row, strict=False)) for row in rows]
    return {
        **{name: [x["prem"] for x in records if x.get("genre") == name] for name in WRITTEN_GENRES},
        "requests": [line.split("\t")[0] for line in read_lines(data / "requests/test.tsv")],
        "everyday": [*read_lines(data / "en-cs/tatoeba/tatoeba.en")],
        "captions": [*read_lines(data / "paraphrase/captions/val.1.en.gz")],
    }


def splits_of(texts: Mapping[str, Iterable[str]]) -> dict[str, list[tuple[str, str]]]:
    """Each split's sentences, each with its genre. The genres take turns."""
    chance = random.Random(SEED)
    # Keyed by its letters, a sentence that recurs in any spelling is drawn once at most.
    whole = {
        letters(text): (text, genre)
        for genre, lines in texts.items()
        for text in filter(is_whole, map(str.strip, lines))
    }
    shuffled = chance.sample([*whole.values()], len(whole))
    pools = {genre: [row for row in shuffled if row[1] == genre] for genre in texts}
    splits = {}
    for split, size in SIZES.items():
        rows = []
        for genre in islice(cycle(pools), size):
            if not pools[genre]:
                raise InputError(f"DATA has too few whole sentences of the genre {genre}")
            rows.append(pools[genre].pop())
        splits[split] = chance.sample(rows, size)
    return splits


def main() -> None:
    if len(sys.argv) != 3:
        raise InputError("usage: genres.py DATA OUT")
    data, out = map(Path, sys.argv[1:])
    for split, rows in splits_of(texts_in(data)).items():
        write_lines(out / f"{split}.txt", (text for text, _ in rows))
        write_lines(out / f"{split}.genres", (genre for _, genre in rows))


if __name__ == "__main__":
    sys.exit(exit_status(main))
