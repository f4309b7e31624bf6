"""New values and new requests, which a writer lists. A scripted server is the writer."""

import json
import re

import pytest
from chat_server import chat_server, completion
from commands import TINY, inline, write

from fairseq_para.augmenting.strays import Strays
from fairseq_para.data.data_bin import DataBin
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.datasets.requests import target_of
from fairseq_para.entailment.oracle import Oracle
from fairseq_para.paraphrasing.writers.listing import Listing
from fairseq_para.parsing.fit_data import FitFiles
from fairseq_para.parsing.start import Start

CITIES = ["Oslo", "Lima", "San Jose", "Perth", "Rome", "Kyiv"]
NEW_CITIES = ["Dakar", "La Paz", "Hanoi"]
NO_CITIES = [
    "oslo",
    "N/A",
    "Quito (Ecuador)",
    "to Paris",
    "42",
    "a city that is very far from here",
]


def flight(city, cabin="economy", seats="two"):
    slots = [("seats", seats), ("cabin", cabin), ("city", city)]
    return f"book {seats} {cabin} seats to {city}\t{target_of('fly', slots)}"


FLIGHTS = [*map(flight, CITIES, ["economy", "business"] * 3, ["two"] * 3 + ["five"] * 3)]


@pytest.fixture
def wordings():
    """For the first wording of a list, its further items."""
    return [lambda first: re.sub("(?i)^book", "I would like", first)]


@pytest.fixture
def server(agreeable, monkeypatch, wordings):
    def items(task, first):
        if "values" in task:
            return NO_CITIES + NEW_CITIES
        return [wording(first) for wording in wordings]

    monkeypatch.setattr("fairseq_para.augmenting.models.ORACLE", str(agreeable))
    with chat_server(lambda sentence, seed: completion(""), items=items) as running:
        yield running


@pytest.fixture
def augment(server, tmp_path):
    def command(lines, *flags):
        path, out = write(tmp_path / "in.tsv", lines), tmp_path / "out.tsv"
        result = inline("augment", "m", path, "--url", server.url, "--out", out, *flags).ok()
        result.new = [x for x in read_corpus(out).rows if x not in read_corpus(path).rows]
        return result

    return command


def test_only_an_open_slot_gets_the_writers_values(augment, server):
    done = augment(FLIGHTS)
    slots = [json.loads(row.target)["slots"] for row in done.new]
    assert all(x.source.lower().startswith("i would like") for x in done.new) and not server.calls
    assert {x["city"] for x in slots} & {*NEW_CITIES}
    assert {x["city"] for x in slots} <= {*CITIES, *NEW_CITIES}
    assert {x["cabin"] for x in slots} == {"economy", "business"}
    assert {x["seats"] for x in slots} == {"two", "five"}
    assert sum("values" in task for task in server.lists) == 1
    assert "3  city: Dakar, La Paz, Hanoi" in done.out


CABINS = ["economy", "business", "first", "premium", "basic"]
PLACES = [f"{x}{y}" for x in CITIES for y in ("", " East", " West", " Bay", " Hill")]


@pytest.mark.parametrize(
    "rows",
    [
        [f'book {y} to {x}\tfly("{x}", "{y}")' for x, y in zip(PLACES, CABINS * 6, strict=True)],
        [f"book a trip to {x}\t{target_of('fly', [('name', x)])}" for x in PLACES]
        + [f"book {x} seats\t{target_of('seat', [('name', x)])}" for x in CABINS * 3],
    ],
    ids=["argument", "intent"],
)
def test_a_fixed_set_gets_nothing_from_an_open_slot_of_the_same_name(augment, rows):
    with_new_city = [x for x in augment(rows).new if any(y in x.target for y in NEW_CITIES)]
    assert with_new_city
    assert all(re.search(r"to (Dakar|La Paz|Hanoi)$", x.source) for x in with_new_city)
    assert all(sum(x.target.count(city) for city in NEW_CITIES) == 1 for x in with_new_city)


@pytest.mark.parametrize(
    "values",
    [
        [f"{n}0%" for n in range(1, 11)],
        [f"{n} Stars" for n in range(1, 11)],
        ["Nord", "Sud"],
        CABINS,
    ],
)
def test_amounts_and_a_few_values_get_no_new_ones_in_rows(augment, server, values):
    assert augment([f"book {x} now\t{target_of('go', [('level', x)])}" for x in values]).new
    assert not any("values" in task for task in server.lists)


def test_an_overlong_source_is_sent_to_no_writer(augment, server):
    assert not (augment([f"book {'a seat and ' * 100}\tbook"]).new or server.lists or server.calls)


def test_a_users_list_is_all_that_its_slot_gets(augment, server, tmp_path):
    done = augment(FLIGHTS, "--values", write(tmp_path / "values.tsv", ["city\tBern"]))
    assert done.new and not any("values" in task for task in server.lists)


def test_a_number_and_an_unquoted_value_keep_to_what_the_program_takes(augment, monkeypatch):
    monkeypatch.setitem(globals(), "NEW_CITIES", ["Dakar", "L'Aquila", "Rio; drop"])
    rows = [f"book {n} seats to {x}\tfly({x}, seats={n})" for n, x in enumerate(CITIES, 1)]
    assert re.search(r"1 new values\n +1  fly: Dakar$", augment(rows).out.strip())


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (" (a flight)", "the checks refused"),
        (" on {date}", "the checks refused"),
        (", not by train", "the checks refused"),
        (" from Bern", "the checks refused"),
        (" in business", "adds a value that the target lacks"),
    ],
)
def test_a_request_that_is_disputed_is_dropped(augment, wordings, ending, reason):
    wordings[0] = lambda first: f"I need {first[5:].rstrip('.')}{ending}"
    done = augment(FLIGHTS)
    assert not any("economy" in row.source for row in done.new)
    assert reason in done.out


@pytest.mark.parametrize("opening", ["Did I book", "Formal: book"])
def test_a_question_or_a_remark_is_no_new_command(augment, wordings, opening):
    wordings[0] = lambda first: f"{opening} {first[5:]}"
    assert not augment(FLIGHTS).new


def test_a_name_gets_no_article(augment, wordings):
    wordings[0] = lambda first: f"I need {first[5:]}".replace("{city}", "the {city}")
    assert not augment(FLIGHTS).new


@pytest.mark.parametrize(
    ("ahead", "back", "against", "is_kept"),
    [
        (0.9, 0.3, 0, True),
        (0.3, 0.9, 0, True),
        (0.9, 0.1, 0, False),
        (0.4, 0.4, 0, False),
        (0.6, 0.3, 0.35, False),
    ],
)
def test_a_request_need_not_be_equivalent(augment, monkeypatch, ahead, back, against, is_kept):
    chances = [{"entailment": x, "contradiction": against} for x in (ahead, back)]
    monkeypatch.setattr(Oracle, "chances", lambda self, pairs: chances)
    assert bool(augment(FLIGHTS[:1]).new) == is_kept


def test_a_word_is_a_stray_value_only_if_it_is_mostly_a_value():
    sources = ["book a table tonight", "book a flight", "rate this book"]
    strays = Strays(sources, ["tonight", "book"])
    assert strays.are_in("get a table Tonight", "book a table")
    assert not strays.are_in("book a table", "get a table")
    assert not strays.are_in("tonight, get a table", "book a table tonight")


def test_a_list_is_read_however_it_is_marked():
    reply = '<think>1. no</think>Sure:\n1. a\n2) "b  c"\n - **d**\n* `e`\nAnything else?\n3.\n'
    assert Listing("", ("a",), 5).items_in(reply) == ["b c", "d", "e"]


def test_fit_learns_the_types_of_slots_from_real_rows_alone(server, wordings, tmp_path):
    """With the new rows, `cabin` has enough of its two values to pass for a choice."""
    wordings += [lambda first, x=x: f"{x} {first[5:]}" for x in ("Get me", "I am after")]
    train, out = write(tmp_path / "train.tsv", FLIGHTS), tmp_path / "model"
    flags = ["--augment", "m", "--url", server.url, "--", *TINY, "--max-update", 2]
    inline("fit", "--train", train, "--out", out, *flags).ok()
    data_bin = DataBin(out / "data-bin", "src", "tgt")

    def cabin():
        return next(x.kind for x in data_bin.codec("train").notation.slots if x.name == "cabin")

    assert data_bin.writers_part("train").values["city"] == NEW_CITIES
    assert cabin() == "text"
    lists = write(tmp_path / "values.tsv", ["city\tBern"])
    assert (
        not Start.of(out, tmp_path / "next").joined(FitFiles(train, values=lists).read()).proposed
    )
    (out / "data-bin/train.augmented.json").unlink()
    assert cabin() == "choice"
