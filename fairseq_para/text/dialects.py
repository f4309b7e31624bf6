"""Which kind of program a target looks like, and which words that keeps for itself."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache

SQL, CODE, XML, URL, SHELL = "sql", "code", "xml", "url", "shell"
_LOOKS = {
    SQL: r"\(?(?:SELECT|INSERT|UPDATE|DELETE|WITH|CREATE|DROP|ALTER|SHOW|DESCRIBE|WHERE)\b.*"
    r"|(?i:select\b.*\bfrom|insert into|update\b.*\bset|delete from)\b.*",
    CODE: r"(?:\w+ = |await |return )?[\w.]*[(\[{].*[)\]}];?",
    XML: r"<.*>",
    URL: r"(?:https?:/)?/\S*",
    SHELL: r"(?:\w+=\S* )*[a-z./][\w./-]* .*",
}


def dialect_of(text: str) -> str:
    return next((name for name, look in _LOOKS.items() if re.fullmatch(look, text, re.S)), "")


def commonest_dialect(targets: Iterable[str]) -> str:
    """A single word, such as `ls` or `greet`, could be of any."""
    votes = Counter(dialect_of(target) for target in targets if not target.isidentifier())
    return max(votes, key=votes.__getitem__, default="")


@lru_cache(2**10)
def is_reserved_in_sql(word: str) -> bool:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            return word.isidentifier() and not database.execute(f"SELECT 1 AS {word}")
    except sqlite3.OperationalError:
        return True
