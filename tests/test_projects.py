"""Several files, a folder or a Rasa project as the rows of `fit`."""

import json
import re
import shutil

import pytest
from commands import inline, write
from toy_bot import write_project

from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.errors import InputError
from fairseq_para.parsing.fit_data import FitFiles


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path / "bot")


@pytest.mark.parametrize("part", [".", "data"])
def test_a_project_gives_the_examples_of_its_data_folder(project, part):
    corpus = read_corpus(project / part)
    assert len(corpus.rows) == 150
    assert corpus.lines[0] == f"4 of {project / 'data/nlu/0.yml'}"
    assert corpus.project.slots["city.from"] == {"entity": "city", "role": "from"}
    assert (corpus.project.intents, corpus.project.timezone) == (["affirm", "pay"], "Europe/Oslo")


def test_tables_patterns_and_synonyms_become_values_to_train_with(project):
    values = FitFiles(project).read().values
    assert values["payee"] == ["Acme Plumbing", "Northwind"]
    assert values["account"] == ["nest egg", "rainy day fund"]
    assert len(values["code"]) > 50
    assert all(re.fullmatch(r"[A-Z]{2}\d{4}", code) for code in values["code"])


def test_score_applies_synonyms_to_both_sides(project, tmp_path):
    targets = [row.target for row in read_corpus(project).rows]
    outputs = write(tmp_path / "out", [x.replace("nest egg", "savings") for x in targets])
    scores = json.loads(inline("score", outputs, "--test", project, "--json").ok().out)
    assert (scores["exact_match"], scores["intent_accuracy"]) == (100, 100)


def test_files_of_any_formats_join_and_a_message_names_the_file(tmp_path):
    first = write(tmp_path / "a.tsv", ["hi\tgreet()", "bye\tleave()"])
    second = write(tmp_path / "b.jsonl", ['{"source": "hi", "target": "wave()"}'])
    assert read_corpus(tmp_path).rows == read_corpus([first, second, first]).rows
    (clash,) = (x for x in FitFiles([first, second]).read().notes if "more than one" in x)
    assert f"1 of {first} and 1 of {second}" in clash


def test_a_folder_is_refused_if_it_has_no_rows_or_rows_to_test_on(tmp_path):
    with pytest.raises(InputError, match="holds no table"):
        read_corpus(tmp_path)
    shutil.copy(write(tmp_path / "train.tsv", ["hi\tgreet()"]), tmp_path / "test.tsv")
    with pytest.raises(InputError, match=r"test\.tsv looks like rows to test on"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("data/extras.yml", "[A-Z]{2}", "[A-Z", "extras.yml, line 12: .* not a regular expression"),
        ("config.yml", "Europe/Oslo", "Mars/Base", "config.yml, line 4: no such timezone"),
        ("domain.yml", "- affirm", "- [affirm]", "domain.yml, line 2: a name should be text"),
    ],
)
def test_a_mistake_in_a_project_is_named(project, name, old, new, message):
    write(project / name, [(project / name).read_text().replace(old, new)])
    with pytest.raises(InputError, match=message):
        read_corpus(project)
