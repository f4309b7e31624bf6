"""Files as people really save them."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_para.datasets.corpus import read_aligned, read_corpus, table_lines
from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError
from fairseq_para.files.writing import write_lines

CLEAN = "café b\tx\nc\ty\n"
ROWS = [Row("café b", "x"), Row("c", "y")]


def read(folder, contents, name="rows.txt"):
    (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return read_corpus(folder / name)


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
        CLEAN.rstrip(),
        '"café b"\t"x"\n"c"\t"y"\n',
        "\n  café   b \t x\n\n\t\nc\ty\t\n",
        "café\rb\tx\nc\ty\n",
        "café\u2028b\tx\nc\ty\n",
        "Source\tTARGET\n" + CLEAN,
        "My corpus\n\nsource\ttarget\n" + CLEAN,
        "My corpus;;\nid; Target ;source\n1;x;café b\n;;\n2;y;c\n",
        '"source","target"\r\n"café\r\nb",x\r\nc,y',
        '"source"\t"target"\n"café b"\t"x"\n"c"\t"y"\n',
        '{"source": "café\\n\\tb", "target": "x", "n": [1]}\n\n{"Source": "c", "TARGET": "y"}\n',
        '(example (utterance "café b")\n (targetFormula x))\n'
        "(example (utterance c) (targetFormula y))",
    ],
)
def test_a_variant_gives_the_clean_files_rows(tmp_path, contents):
    assert read(tmp_path, contents).rows == ROWS


@pytest.mark.parametrize(
    ("contents", "rows"),
    [
        ('"a\tx\nb"\t"y"\n', [Row('"a', "x"), Row('b"', '"y"')]),
        ('source\ttarget\n"a\tx\nb"\ty\n', [Row('"a', "x"), Row('b"', "y")]),
        ('"say ""hi"""\tx\n', [Row('say "hi"', "x")]),
        (
            '{"source": "a", "target": 1.10, "group": 7, "template": null}',
            [Row("a", "1.10", "", "7")],
        ),
    ],
)
def test_quotes_and_numbers_keep_their_text(tmp_path, contents, rows):
    assert read(tmp_path, contents).rows == rows


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "no row"),
        ("source\ttarget\n", "no row"),
        ("a\tx\nb y\n", "line 2: 1 field"),
        ("a\tx\tz\n", "line 1: 3 field.*header"),
        ("Input\toutput\na\tx\n", "line 1: this looks like a header"),
        ("Question,Answer\na,x\n", "line 1: this looks like a header"),
        ("a,x\n", "line 1.*header"),
        ("a\tx\rb\ty\r", "line 1.*carriage return"),
        ("source,target\na,b,x\n", "line 2.*quotes"),
        ('source,target\na,x\n"b,y\nc,z\n', "line 3.*close each quote"),
        ("source,target,Source\n", "line 1.*'source' 2 times"),
        ("a\tx\nsource\ttarget\nb\ty\n", "line 2.*looks like a row"),
        (b"a\tx\ncaf\xe9\ty\n", "line 2: not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot read"),
        pytest.param("a " * 1025 + "\tx", "line 1: 1,025 words", id="many words"),
        pytest.param("a " * 10**6 + "\tx", "line 1: longer than", id="a million words"),
        ('{"source": "a"}', "line 1: no 'target'"),
        ('{"source": "a", "target": ["x"]}', "line 1: 'target' is a list"),
        ('{"source": "\\ud800", "target": "x"}', "line 1: 'source' holds an escape"),
        pytest.param('{"source": ' + "[" * 10**5, "line 1: nested", id="deep JSON"),
        ('{"source": "a", "target": "x"}\n{"source"', "line 2"),
        ('(example (utterance "a")\n', "line 1.*never closed"),
        ('(example (utterance "a"))', "line 1.*targetFormula"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_line(tmp_path, contents, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(tmp_path, contents)
    assert "rows.txt" in str(refusal.value)


def aligned(folder, source, target):
    (folder / "x").write_bytes(source.encode())
    (folder / "y").write_bytes(target.encode())
    return read_aligned({"source": folder / "x", "target": folder / "y"})


@pytest.mark.parametrize("separator", ["\r", "\u2028"])
def test_only_a_line_feed_ends_a_line(tmp_path, separator):
    assert aligned(tmp_path, f"a{separator}b\nc\n", "x\ny\n").rows == [
        Row("a b", "x"),
        Row("c", "y"),
    ]


def test_pairs_with_an_empty_side_are_skipped_and_counted(tmp_path):
    corpus = aligned(tmp_path, "a\n\nc\n", "x\ny\n\n")
    assert (corpus.rows, corpus.skipped) == ([Row("a", "x")], 2)


def test_unequal_files_are_refused_with_both_counts(tmp_path):
    with pytest.raises(InputError, match=r"x has 3, .*y has 4"):
        aligned(tmp_path, "a\nb\nc\n", "w\nx\ny\nz\n")


text = st.text('ab",; \t\n\\é{(', min_size=1).filter(str.strip)


@given(st.lists(st.tuples(text, text), min_size=1), st.sampled_from([",", ";", "json"]))
def test_rows_survive_being_read_written_and_read(tmp_path_factory, pairs, kind):
    folder, file = tmp_path_factory.mktemp("rows"), io.StringIO()
    if kind == "json":
        file.writelines(json.dumps({"source": x, "target": y}) + "\n" for x, y in pairs)
    else:
        csv.writer(file, delimiter=kind).writerows([("source", "target"), *pairs])
    rows = read(folder, file.getvalue()).rows
    assert rows == [Row(" ".join(x.split()), " ".join(y.split())) for x, y in pairs]
    assert read(folder, "\n".join(table_lines(rows))).rows == rows


def test_text_that_looks_like_spreadsheet_quoting_survives_our_own_tables(tmp_path):
    rows = [Row('"say ""hi"""', "x")]
    assert read(tmp_path, "\n".join(table_lines(rows))).rows == rows


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_lines(tmp_path / "file", ["old"])
    with pytest.raises(ZeroDivisionError):
        write_lines(tmp_path / "file", (str(1 / n) for n in (1, 0)))
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("file", "old\n")]


@pytest.mark.parametrize(("split", "count"), [("train", 669), ("test", 168)])
def test_overnights_two_forms_give_the_same_rows(real_data, split, count):
    trees = read_corpus(real_data / f"overnight/calendar.paraphrases.{split}.examples").rows
    assert len(trees) == count
    assert sorted(trees) == sorted(
        read_corpus(real_data / f"overnight-tsv/calendar_{split}.tsv").rows
    )
