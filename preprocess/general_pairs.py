"""Prints X<TAB>Y pairs of many kinds of English for the general paraphraser, still unlabelled.

Usage: general_pairs.py DATA PERCENT

DATA is as for recipes/paraphraser.sh, and PERCENT scales the number of pairs. A small model learns
best from pairs that share most words, since it then keeps what it does not understand.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from deletions import Deletions

from fairseq_para.cli.main import exit_status
from fairseq_para.datasets.corpus import read_aligned_lines
from fairseq_para.entailment.checks.rules import failed_check
from fairseq_para.entailment.checks.wording import words
from fairseq_para.entailment.nli import Example, read_nli
from fairseq_para.entailment.pairs import Pair, sampled
from fairseq_para.entailment.relations import ENTAILMENT, FORWARD
from fairseq_para.files.reading import read_lines
from fairseq_para.text.tokens import letters

COUNTS = {"MultiNLI": 1200, "SNLI": 400, "Tatoeba": 1600, "deletions": 3000, "questions": 400}
MOST_WORDS = 32
KEPT_SHARE = 0.5
PAIRS_OF_ONE_EDIT = 8
# Edited text: it has a capital and an end mark, and no stray quote, mojibake or transcript's "um".
WHOLE_SENTENCE = re.compile(r"(?!.*\b(?:um|uh)\b)[A-Z][\w ,'’$%():;/-]*\w[.?!]", re.ASCII)


def is_usable(pair: Pair) -> bool:
    return all(
        WHOLE_SENTENCE.fullmatch(text) and len(text.split()) <= MOST_WORDS for text in pair[:2]
    ) and not failed_check(pair._replace(relation=FORWARD))


def entailed(examples: Iterable[Example]) -> Iterator[Pair]:
    for premise, hypothesis, label in examples:
        short, stems = words(hypothesis), {word[:4] for word in words(premise)}
        is_close = sum(word[:4] in stems for word in short) >= KEPT_SHARE * len(short)
        if label == ENTAILMENT and is_close and 2 * len(short) >= len(words(premise)):
            yield Pair(premise, hypothesis)


def varied(pairs: list[Pair], chance: random.Random) -> Iterator[Pair]:
    """Half of Tatoeba's pairs only add "that" or spell out a contraction."""
    edits: Counter[frozenset[str]] = Counter()
    for pair in chance.sample(pairs, len(pairs)):
        edit = frozenset(words(pair.source)).symmetric_difference(words(pair.target))
        edits[edit] += 1
        if edits[edit] <= PAIRS_OF_ONE_EDIT:
            yield pair


def main(data: Path, percent: int) -> None:
    chance = random.Random(1)
    # SICK was made from captions that SNLI has too, and its test set must stay unseen.
    sick = {letters(x) for line in read_lines(data / "sick/SICK.txt") for x in line.split("\t")}
    snli = read_nli(data / "nli/snli_1.0_dev.jsonl.gz").examples
    snli = [example for example in snli if sick.isdisjoint(map(letters, example[:2]))]
    multi = read_nli(data / "nli/taxinli10k.tsv.gz").examples
    sides = read_aligned_lines({n: data / f"paraphrase/tatoeba/eng{n}.txt" for n in "12"})
    tatoeba = [*map(Pair, *sides.values())]

    texts = [*(text for example in multi for text in example[:2]), *sides["1"]]
    texts += read_lines(data / "en-cs/tatoeba/tatoeba.en")
    sentences = [text for text in dict.fromkeys(texts) if "Tom" not in text or "?" in text]
    deletions = Deletions(dict.fromkeys([*texts, *(example.premise for example in snli)]))
    cut = [Pair(text, short) for text in sentences if (short := deletions.shortened(text, chance))]
    sets = {
        "MultiNLI": entailed(multi),
        "SNLI": entailed(snli),
        "Tatoeba": varied(tatoeba, chance),
        "deletions": (pair for pair in cut if not pair.source.endswith("?")),
        "questions": (pair for pair in cut if pair.source.endswith("?")),
    }
    for name, pairs in sets.items():
        chosen = sampled(filter(is_usable, pairs), COUNTS[name] * percent // 100, seed=1)
        print(f"{name}: {len(chosen):,} pairs", file=sys.stderr)
        for pair in chosen:
            print(pair.line())


if __name__ == "__main__":
    sys.exit(exit_status(lambda: main(Path(sys.argv[1]), int(sys.argv[2]))))
