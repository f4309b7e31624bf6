"""Values as users type them, through parsers that `fit` trained. The rows are model-written."""

import json
from random import Random

import pytest
import torch
from commands import SMALL, para, run_fairseq, write
from hypothesis import given
from notations import call_reading, hostile, json_reading, shell_reading, sql_reading

import fairseq_para
from fairseq_para.files.reading import trimmed


def made_up(chance, words=1):
    syllables = [x + y for x in "bdfklmnprstvz" for y in "aeiou"]
    return " ".join(
        "".join(chance.choices(syllables, k=chance.randint(2, 3))).title() for _ in range(words)
    )


VALUES = {
    "city": lambda chance: made_up(chance, chance.choice([1, 1, 2])),
    "person": lambda chance: made_up(chance, chance.choice([1, 2, 2])),
    "song": lambda chance: made_up(chance, chance.randint(1, 3)),
    "address": lambda chance: f"{made_up(chance)}@{made_up(chance)}.org".lower(),
    "body": lambda chance: made_up(chance, chance.randint(4, 12)).lower(),
    "amount-of-money": lambda chance: chance.randint(1, 99),
    "degrees": lambda chance: chance.choice([17.5, 18, 19, 20.5, 22]),
    "table": lambda chance: made_up(chance).lower(),
}
REQUESTS = {
    "weather": [
        "what's the weather in <city>?",
        "is it nice in <city>",
        "tell us the forecast for the <city>",
    ],
    "fly": ["fly to <city>", "book a flight to <city>.", "I need a ticket to <city> please"],
    "call": ["call <person>", "ring <person> now", "get <person> on the phone"],
    "play": ["play <song>", "I want to hear <song>.", "put on <song> for me"],
    "mail": ["mail <address>", "write to <address>."],
    "note": ["note that <body>", "remember this: <body>"],
    "send": ["send <amount-of-money> to <person>", "pay <person> <amount-of-money> euros"],
    "heat": ["set it to <degrees> degrees", "heat the room to <degrees>"],
    "inform": ["<amount-of-money>", "<person>"],
    "affirm": ["yes", "sure", "yes please"],
}


def filled(wording, chance):
    slots = {
        x: VALUES[x](chance)
        for x in sorted(VALUES, key=lambda x: wording.find(f"<{x}>"))
        if f"<{x}>" in wording
    }
    for slot, value in slots.items():
        wording = wording.replace(f"<{slot}>", str(value))
    return wording, slots


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    chance, rows = Random(0), []
    for intent, wordings in [*REQUESTS.items()] * 14:
        for source, slots in (filled(wording, chance) for wording in wordings):
            rows.append(f"{source}\t{json.dumps({'intent': intent, **slots})}")
    out = tmp_path_factory.mktemp("values")
    files = ["--train", write(out / "rows.tsv", rows), "--out", out / "model", "--aux", "none"]
    result = para("fit", *files, "--", *SMALL, "--validate-interval", 1000).ok()
    for told in (result.err, (out / "model/report.html").read_text(encoding="utf-8")):
        assert "slots amount-of-money, degrees: number" in told
    return out / "model"


@pytest.fixture(scope="module")
def model(folder):
    return fairseq_para.load(folder)


CASES = [
    ("is it nice in Nice", "weather", {"city": "Nice"}),
    ("tell us the forecast for the US", "weather", {"city": "US"}),
    ("send 1 000 to Ann", "send", {"amount-of-money": 1000, "person": "Ann"}),
    ("send minus 5 to Ann", "send", {"amount-of-money": -5, "person": "Ann"}),
    ("send -$5 to Ann", "send", {"amount-of-money": -5, "person": "Ann"}),
    ("send 5k to Ann", "send", {"amount-of-money": 5000, "person": "Ann"}),
    ("send five to Ann", "send", {"amount-of-money": 5, "person": "Ann"}),
    ("pay Ann 05 euros", "send", {"person": "Ann", "amount-of-money": 5}),
    ("set it to 21,5 degrees", "heat", {"degrees": 21.5}),
    ("heat the room to 3,50", "heat", {"degrees": 3.5}),
    ("what's the weather in Porto? Thanks!", "weather", {"city": "Porto"}),
    ("call Ida Marsh, thanks", "call", {"person": "Ida Marsh"}),
    ("Hello my dear, call Ida Marsh. Thank you kindly!", "call", {"person": "Ida Marsh"}),
    ("fly to Washington D.C.", "fly", {"city": "Washington D.C."}),
    ("play Monsters, Inc.", "play", {"song": "Monsters, Inc."}),
    ('play "Mamma Mia!"', "play", {"song": "Mamma Mia!"}),
    ("mail <bo@example.com>", "mail", {"address": "bo@example.com"}),
    ("fly to Reading", "fly", {"city": "Reading"}),
    ("play Help", "play", {"song": "Help"}),
    ("get ida marsh on the phone", "call", {"person": "ida marsh"}),
    ("what's the wether in Porto", "weather", {"city": "Porto"}),
    ("bok a fligth to Porto", "fly", {"city": "Porto"}),
    ("250", "inform", {"amount-of-money": 250}),
    ("Maria Lopez", "inform", {"person": "Maria Lopez"}),
    ("Maria", "inform", {"person": "Maria"}),
    ("yes", "affirm", {}),
]


@pytest.mark.parametrize(("typed", "intent", "slots"), CASES)
def test_a_value_is_the_users_own_and_whole(model, typed, intent, slots):
    (answer,) = model.parse([typed])
    assert json.loads(answer["output"]) == {"intent": intent, **slots}
    assert [x["slot"] for x in answer["values"]] == [*slots]
    for value in answer["values"]:
        if isinstance(wanted := slots[value["slot"]], str):
            assert (value["text"], value["start"]) == (wanted, typed.rindex(wanted))


def test_fairseqs_commands_print_the_same_values_and_withhold_the_same(folder, model, tmp_path):
    typed = [*(case[0] for case in CASES), "send 1,2,3 to Ann"]
    flags = ["--path", folder / "checkpoint_best.pt", "--input", write(tmp_path / "in", typed)]
    printed = run_fairseq("interactive", folder / "data-bin", *flags).ok().best("D")
    assert printed == model.predict(typed) and printed[-1] == ""


def test_json_says_why_an_answer_is_withheld(folder, tmp_path):
    typed = write(tmp_path / "in", ["send 1/2 to Ann", "where is my dishwasher", "call Ann"])
    printed = para("predict", folder, typed, "--json", "--min-confidence", 0.5).ok().out
    unreadable, doubtful, sound = map(json.loads, printed.splitlines())
    assert (unreadable["output"], unreadable["values"], unreadable["confidence"]) == ("", [], 0)
    assert (
        unreadable["withheld"] == "the value '1/2' for amount-of-money cannot be read as one number"
    )
    assert doubtful["withheld"] == "the confidence is below 0.5"
    assert "withheld" not in sound
    plain = para("predict", folder, typed).ok()
    assert plain.out.startswith("\n") and "--json says why" in plain.err


def test_a_new_value_or_thanks_leaves_a_known_wording_familiar(model):
    typed = ["50", "250", "Maria Lopez", "call Ida Marsh", "hi, call Ida Marsh, thank you"]
    assert min(answer["confidence"] for answer in model.parse(typed)) > 0.7


def test_a_long_value_is_whole_or_withheld(model):
    body = made_up(Random(1), 400).lower()
    (answer,) = model.parse([f"note that {body}"])
    assert "withheld" in answer or json.loads(answer["output"]) == {"intent": "note", "body": body}


def test_loading_and_answering_leave_torchs_random_state_alone(folder):
    before = torch.get_rng_state()
    fairseq_para.load(folder).parse(["call Ann"])
    assert torch.equal(torch.get_rng_state(), before)


WORDINGS = ["find <song>", "pay <amount-of-money>", "show all <table>"]
NOTATIONS = {
    sql_reading: [
        "SELECT * FROM books WHERE title = '{song}'",
        "SELECT * FROM books WHERE year = {amount-of-money}",
        "SELECT * FROM books AS {table}",
    ],
    json_reading: ['{{"title": "{song}"}}', '{{"sum": {amount-of-money}}}', '{{"all": "{table}"}}'],
    call_reading: ["find(title='{song}')", "pay(sum={amount-of-money})", "show(shelf={table})"],
    shell_reading: ["grep '{song}'", 'pay "{amount-of-money}"', "ls {table}"],
}


@pytest.fixture(scope="module", params=NOTATIONS)
def parser(request, tmp_path_factory):
    chance, read = Random(0), request.param
    pairs = [*zip(WORDINGS, NOTATIONS[read], strict=True)] * 30
    found = ((filled(wording, chance), target) for wording, target in pairs)
    rows = [(source, target.format_map(slots)) for (source, slots), target in found]
    flags = [*SMALL, "--max-update", 100, "--validate-interval", 1000]
    model = fairseq_para.fit(rows, tmp_path_factory.mktemp("parser"), aux="none", flags=flags)
    assert model.scores["exact_match"] == 100
    return model, read, [read(target)[0] for _, target in rows[:3]]


@given(text=hostile)
def test_a_real_parser_finds_only_the_structure_that_training_had(parser, text):
    model, read, structures = parser
    typed = [text, *(f"{wording.partition('<')[0]}{text}" for wording in WORDINGS)]
    for answer in (answer for answer in model.parse(typed) if answer["output"]):
        structure, strings = read(answer["output"])
        assert structure in structures
        assert all(string in trimmed(answer["input"], "") for string in strings)
