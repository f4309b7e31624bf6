"""Reads and extends Overnight's LispTree files (Wang, Berant and Liang 2015).

Targets come out as in the corpus's other common form, `utterance<TAB>tokenised form`, which is
read as any other table. So the two forms give the same rows.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError, quoted
from fairseq_para.files.documents import Opened
from fairseq_para.files.schema import Record

_JAVA_PREFIX = "edu.stanford.nlp.sempre.overnight.SimpleWorld."
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[()"]|[^\s()"]+')
_COLUMNS = {"utterance": "source", "targetFormula": "target"}


def is_lisp_tree(file: Opened) -> bool:
    return "\t" not in file.first and bool(re.match(r"\(example\b", file.first))


class LispTreeFile:
    kind = "a LispTree file"
    suffixes: tuple[str, ...] = (".examples",)

    def __init__(self, file: Opened) -> None:
        self._name, self._lines = file.name, [*file.head, *file.rest]

    def records(self) -> Iterator[Record]:
        return read_lisp_trees(self._name, self._lines)

    def can_hold(self, row: Row) -> bool:
        return True

    def extended(self, rows: Sequence[Row]) -> list[str]:
        return [*self._lines, *(line for row in rows for line in _example(row))]


def _example(row: Row) -> list[str]:
    utterance = re.sub(r'["\\]', r"\\\g<0>", row.source)
    formula = re.sub(r"(?<!\S)SW\.", _JAVA_PREFIX, row.target.replace(" ! ", " !"))
    return ["(example", f'  (utterance "{utterance}")', f"  (targetFormula {formula})", ")"]


def read_lisp_trees(name: str, lines: Iterable[str]) -> Iterator[Record]:
    for number, tokens in _examples(name, lines):
        fields = dict(_children(tokens))
        for child in _COLUMNS:
            if child not in fields:
                raise InputError(f"{name}, line {number}: this example has no ({child} ...)")
        source = " ".join(map(_unquote, fields["utterance"]))
        yield number, {"source": source, "target": " ".join(map(_short, fields["targetFormula"]))}


def _examples(name: str, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The first line and the tokens of each outermost bracket. No recursion, so any depth works."""
    tokens: list[str] = []
    depth = start = 0
    for number, line in enumerate(lines, 1):
        for token in _TOKEN.findall(line):
            if token == '"' or (depth == 0 and token != "("):
                raise InputError(f"{name}, line {number}: stray {quoted(token)}; balance the file")
            start = start if depth else number
            depth += (token == "(") - (token == ")")
            tokens.append(token)
            if depth == 0:
                yield start, tokens
                tokens = []
    if depth:
        raise InputError(
            f"{name}, line {start}: this example is never closed; is the file cut off?"
        )


def _children(example: list[str]) -> Iterator[tuple[str, list[str]]]:
    depth = start = 0
    for index, token in enumerate(example):
        depth += (token == "(") - (token == ")")
        if token == "(" and depth == 2:
            start = index
        elif token == ")" and depth == 1:
            yield example[start + 1], example[start + 2 : index]


def _unquote(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token.startswith('"') else token


def _short(token: str) -> str:
    return f"! {token[1:]}" if token.startswith("!") else token.replace(_JAVA_PREFIX, "SW.")
