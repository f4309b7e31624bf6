"""Hostile text, and real parsers that give an output's structure and the strings in it."""

import ast
import json
import re
import shlex
import sqlite3

from hypothesis import strategies as st

PIECES = [*"'\"\\;,|&$`<>(){}[]#*=-.\n\t%/!’ ", "--", "/*", "$(x)", "' OR '1'='1", '"); x("', "\\'"]
PIECES += ["Al", "b", "5", "1 000", "five", "é", "李", "😀", "\u2028", "\u202e", "\x00", "None"]
PIECES += [" DROP TABLE "]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), min_size=1, max_size=7).map(
    "".join
)


def sql_reading(statement):
    """The structure is what SQLite would run and touch."""
    database, touched = sqlite3.connect(":memory:"), set()
    database.execute("CREATE TABLE books (title, year)")
    database.set_authorizer(lambda *action: touched.add(action[:3]) or sqlite3.SQLITE_OK)
    program = database.execute(f"EXPLAIN {statement}").fetchall()
    steps = ["number" if row[1] in ("Integer", "Int64", "Real") else row[1] for row in program]
    return (steps, touched), [row[5] for row in program if row[1] == "String8"]


def call_reading(code):
    nodes = [*ast.walk(ast.parse(code, mode="eval"))]
    texts = [x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]
    signs = ast.UnaryOp, ast.USub
    return [(type(x), getattr(x, "arg", "")) for x in nodes if not isinstance(x, signs)], texts


def json_reading(text):
    members = json.loads(text, object_pairs_hook=list)
    texts = [value for _, value in members if isinstance(value, str)]
    return [(key, isinstance(value, str)) for key, value in members], texts


def shell_reading(command):
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    program, argument = words
    # shlex does not know what a shell expands outside single quotes.
    expands = not command.endswith("'") and bool(re.search("[$`]", command))
    return (program, argument.startswith("-"), expands), [argument]
