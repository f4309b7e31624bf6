"""How often a parser gives the same answer when its test inputs are typed another way.

Usage: retyping.py MODEL TEST

A copied name keeps the user's characters, so answers are compared in their normal form. Each way
of typing counts only the inputs that it changes.
"""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import partial
from statistics import fmean

import fairseq_para
from fairseq_para.cli.main import exit_status
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.errors import InputError
from fairseq_para.evaluation.tables import markdown
from fairseq_para.text.tokens import normal_words

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}

TYPINGS: dict[str, Callable[[str], str]] = {
    "With a final `?`": lambda text: text.rstrip("?.! ") + "?",
    "With no final mark": lambda text: text.rstrip("?.! "),
    "With `…` and an emoji at the end": lambda text: text.rstrip("?.! ") + "… 🙏",
    "Curly quotes and long dashes": lambda text: text.replace("'", "’").replace("-", "–"),
    "Doubled and no-break spaces": partial(re.sub, " ", " \N{NO-BREAK SPACE}"),
    "Combining accents": partial(unicodedata.normalize, "NFD"),
    "Full-width characters": lambda text: text.translate(_FULL_WIDTH),
    "The other case for the first letter": lambda text: text[0].swapcase() + text[1:],
    "All in lower case": str.lower,
    "All in capitals": str.upper,
}


def main() -> None:
    if len(sys.argv) != 3:
        raise InputError("usage: retyping.py MODEL TEST")
    model = fairseq_para.load(sys.argv[1])
    sources = [row.source for row in read_corpus(sys.argv[2]).rows]
    answers = dict(zip(sources, map(normal_words, model.predict(sources)), strict=True))
    table = [["Typed", "Inputs", "Same answer, %"]]
    for name, retype in TYPINGS.items():
        if changed := [source for source in sources if retype(source) != source]:
            found = map(normal_words, model.predict(map(retype, changed)))
            same = fmean(x == answers[source] for x, source in zip(found, changed, strict=True))
            table.append([name, str(len(changed)), f"{100 * same:.1f}"])
    print(markdown(table))


if __name__ == "__main__":
    sys.exit(exit_status(main))
