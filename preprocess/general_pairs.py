"""Prints X<TAB>Y<TAB>relation pairs of many kinds of English, for `verify` to choose among.

Usage: general_pairs.py DATA PERCENT

DATA is as for recipes/paraphraser.sh, and PERCENT scales the number of pairs. A small model learns
best from pairs that share most words, since it then keeps what it does not understand.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from random import Random

from rule_pairs import rule_pairs

from fairseq_para.cli.program import exit_status
from fairseq_para.datasets.corpus import read_aligned_lines
from fairseq_para.entailment.checks.wording import words
from fairseq_para.entailment.nli import read_nli
from fairseq_para.entailment.pairs import Pair, read_pairs, sampled
from fairseq_para.entailment.relations import ENTAILMENT, EQUIVALENT, FORWARD
from fairseq_para.files.reading import read_lines

SENTENCES = 18_200  # For the rules.
COUNTS = {"reorderings": 3150, "cuts": 2520, "Wikipedia": 1820, "MultiNLI": 630}
COUNTS |= {"SugarCrepe++": 630, "Tatoeba": 490}
FEWEST_WORDS, MOST_WORDS = 5, 24
KEPT_SHARE = 0.7
# Edited text: it has a capital and an end mark, and no stray quote, mojibake or transcript's "um".
WHOLE_SENTENCE = re.compile(r"(?!.*\b(?:um|uh)\b|.*  |.* [,;])[A-Z][\w ,'$%:;/-]*\w[.?!]", re.ASCII)


def is_whole(text: str) -> bool:
    return bool(WHOLE_SENTENCE.fullmatch(text)) and FEWEST_WORDS <= len(text.split()) <= MOST_WORDS


def close(pairs: Iterable[Pair]) -> list[Pair]:
    def is_close(pair: Pair) -> bool:
        short, stems = words(pair.target), {word[:4] for word in words(pair.source)}
        is_kept = sum(word[:4] in stems for word in short) >= KEPT_SHARE * len(short)
        return is_kept and 2 * len(short) >= len(words(pair.source))

    return [x for x in pairs if all(map(is_whole, x[:2])) and is_close(x)]


def main(data: Path, percent: int) -> None:
    chance = Random(1)
    multi = read_nli(data / "nli/taxinli10k.tsv.gz").examples
    wiki = [*read_pairs(data / "paraphrase/wiki-entailments.tsv.gz")]
    sides = read_aligned_lines({n: data / f"paraphrase/tatoeba/eng{n}.txt" for n in "12"})
    everyday = [*sides["1"], *read_lines(data / "en-cs/tatoeba/tatoeba.en")]
    texts = [x for row in (*multi, *wiki[::2]) for x in row[:2]]
    texts = [*filter(is_whole, dict.fromkeys([*texts, *(x for x in everyday if "Tom" not in x)]))]
    made = [*rule_pairs(chance.sample(texts, min(len(texts), SENTENCES * percent // 100)), chance)]
    sets = {
        "reorderings": [x for x in made if x.relation == EQUIVALENT],
        "cuts": [x for x in made if x.relation == FORWARD],
        "Wikipedia": close(wiki),
        "MultiNLI": close(Pair(*x[:2]) for x in multi if x.label == ENTAILMENT),
        "SugarCrepe++": close(read_pairs(data / "paraphrase/sugarcrepe-pp.tsv.gz")),
        "Tatoeba": close(map(Pair, *sides.values())),
    }
    for name, pairs in sets.items():
        chosen = sampled(pairs, COUNTS[name] * percent // 100, seed=1)
        print(f"{name}: {len(chosen):,} pairs", file=sys.stderr)
        for pair in chosen:
            # What people wrote as an entailment may say the same, or less.
            for relation in [pair.relation] if pair.relation else [EQUIVALENT, FORWARD]:
                print(pair._replace(relation=relation).line())


if __name__ == "__main__":
    sys.exit(exit_status(lambda: main(Path(sys.argv[1]), int(sys.argv[2]))))
