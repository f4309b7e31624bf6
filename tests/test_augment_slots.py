"""`augment` and `fit --augment` on rows with slots. A scripted server is the writer."""

import json
import re
from random import Random

import pytest
import yaml
from chat_server import chat_server, rewrite
from commands import TINY, full_disk, inline, write
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

import fairseq_para
from fairseq_para.augmenting.frames import Frame, Frames, neediest_first
from fairseq_para.datasets.corpus import read_corpus
from fairseq_para.datasets.requests import target_of
from fairseq_para.datasets.rows import Row
from fairseq_para.entailment.oracle import Oracle, Verdict
from fairseq_para.files.resuming import GrowingFile
from fairseq_para.parsing.fit_data import FitFiles

ARTISTS = ["Nina Simone", "Rock the 2000's", 'The "Big" Three', "Björk"]
LISTS = ["chill hits", "Road Trip", "C:\\mix", "gym"]
REWORDED = {
    "add {artist} to my {playlist} list": "in my {playlist} list, put {artist}",
    "play {artist}": "put on {artist}",
    "play {artist_lead}": "put on {artist_lead}",
    "stop the music": "turn the music off",
}
SHAPES = {
    "sql": lambda a, p: "INSERT artist = '{}' , playlist = '{}'".format(
        a.replace("'", "''"), p.replace("'", "''")
    ),
    "json": lambda a, p: json.dumps({"artist": a, "playlist": p}, ensure_ascii=False),
    "call": lambda a, p: f"add ( artist ( {a} ) playlist ( {p} ) )",
}


def adding(artist, playlist):
    slots = [("artist", artist), ("owner", "my"), ("playlist", playlist)]
    return Row(f"add {artist} to my {playlist} list", target_of("add", slots))


def added_in_new_words(artist, playlist):
    slots = [("owner", "my"), ("playlist", playlist), ("artist", artist)]
    return Row(f"in my {playlist} list, put {artist}", target_of("add", slots))


def table(rows):
    return [json.dumps({"source": row.source, "target": row.target}) for row in rows]


ADDING = [*map(adding, ARTISTS, LISTS)]
NEW_ADDING = {added_in_new_words(a, p) for a in ARTISTS for p in LISTS}


@pytest.fixture
def server(agreeable, monkeypatch):
    monkeypatch.setattr("fairseq_para.augmenting.models.ORACLE", str(agreeable))
    with chat_server(lambda sentence, seed: rewrite(REWORDED.get(sentence, sentence))) as running:
        yield running


@pytest.fixture
def augment(server, tmp_path):
    def command(lines, *flags, name="in.jsonl", out=None):
        path = write(tmp_path / name, lines) if lines else tmp_path / name
        out = tmp_path / (out or f"new-{name}")
        result = inline("augment", "m", path, "--url", server.url, "--out", out, *flags)
        if out.exists():
            old = read_corpus(path).rows
            result.path, result.new = out, [x for x in read_corpus(out).rows if x not in old]
            assert [x for x in read_corpus(out).rows if x in old] == old
        return result

    return command


def test_a_frame_is_reworded_once_and_filled_from_other_rows(augment, server):
    done = augment(table(ADDING), "--samples", 1).ok()
    assert [call.sentence for call in server.calls] == ["add {artist} to my {playlist} list"]
    assert {*done.new} <= NEW_ADDING
    assert {*done.new} - {*map(added_in_new_words, ARTISTS, LISTS)}


def test_listed_values_are_filled_in(augment, tmp_path):
    values = write(tmp_path / "values.tsv", [f"artist\tSinger {x}" for x in "ABCDEF"])
    assert any("Singer" in x.target for x in augment(table(ADDING), "--values", values).ok().new)
    write(values, ["genre\tjazz"])
    refused = augment(table(ADDING), "--values", values, out="other.jsonl").refusal()
    assert "the slots are: artist, owner, playlist" in refused


@pytest.mark.parametrize("shape", SHAPES)
@given(seed=st.integers(0, 10**6))
def test_a_learned_notation_gets_the_new_values_with_their_escapes(shape, seed):
    target = SHAPES[shape]
    # Where no string holds a value, its quotation marks would open one.
    artists = [x.replace('"', "") for x in ARTISTS] if shape == "call" else ARTISTS
    rows = [Row(adding(a, p).source, target(a, p)) for a, p in zip(artists, LISTS, strict=True)]
    frames, chance = Frames(rows, {}), Random(seed)
    framed = frames.framed(row := chance.choice(rows))
    assert framed.frame.text == "add {artist} to my {playlist} list"
    new = frames.filled(row, framed, "{playlist} <- {artist}", chance)
    playlist, artist = new.source.split(" <- ")
    assert (new.target, artist in artists, playlist in LISTS) == (target(artist, playlist), 1, 1)


@pytest.mark.parametrize(
    "wording",
    ["in my list, put {artist}", "put {artist} in the {playlist} list", "{artist} {artist} my"],
)
def test_a_wording_that_loses_a_value_is_refused(augment, monkeypatch, wording):
    monkeypatch.setitem(REWORDED, "add {artist} to my {playlist} list", wording)
    done = augment(table(ADDING)).ok()
    assert (done.new, "lost a name" in done.out) == ([], True)


@pytest.mark.parametrize(
    "target",
    ['{{"intent": "fly", "slots": {{"city": "{0}", "code": "{1}"}}}}', 'f("{0}", id.{1})'],
)
def test_a_value_stays_where_the_rest_of_the_target_depends_on_it(target):
    codes = {"Paris": "cdg", "Rome": "fco", "Lima": "lim", "Oslo": "osl"}
    rows = [Row(f"fly to {city}", target.format(city, code)) for city, code in codes.items()]
    frames = Frames(rows, {})
    for row in rows:
        framed = frames.framed(row)
        new = frames.filled(row, framed, framed.frame.text.replace("fly", "go"), Random(1))
        assert new == Row(row.source.replace("fly", "go"), row.target)


def test_the_arguments_of_one_call_do_not_trade_values():
    pairs = zip(["Ann", "Bob", "Eve", "Dan"], ["lunch", "taxes", "golf", "rent"], strict=True)
    rows = [Row(f"email {x} about {y}", f'send("{x}", "{y}")') for x, y in pairs]
    frames = Frames(rows, {})
    framed = frames.framed(rows[0])
    made = {frames.filled(rows[0], framed, framed.frame.text, Random(x)) for x in range(30)}
    assert len(made) > len(rows)
    assert all(re.fullmatch(r'send\("[A-Z]\w+", "[a-z]+"\)', row.target) for row in made)


@pytest.mark.parametrize(
    "target", [target_of("weather", [("place", "me")]), "[IN:W weather near [SL:PLACE me ] ]"]
)
def test_a_value_that_could_be_in_two_places_gives_no_row(target):
    frames = Frames([row := Row("weather near me", target)], {})
    wordings = ("tell me the weather near me", "the weather near me")
    made = [frames.filled(row, frames.framed(row), x, Random(1)) for x in wordings]
    assert [*map(bool, made)] == [False, True]


def test_a_row_of_a_group_keeps_its_own_values(augment):
    lines = [json.dumps(row._replace(group=row.source)._asdict()) for row in ADDING]
    expected = [added_in_new_words(*x) for x in zip(ARTISTS, LISTS, strict=True)]
    assert [row._replace(group="") for row in augment(lines).ok().new] == expected


def test_an_object_as_a_target_stays_one(augment):
    lines = [json.dumps({"source": x.source, "target": json.loads(x.target)}) for x in ADDING]
    written = augment([f"[{','.join(lines)}]"], name="in.json").ok().path.read_text()
    assert {type(row["target"]) for row in json.loads(written)} == {dict}
    assert len(json.loads(written)) > len(lines)


def test_the_budget_goes_to_the_meanings_with_the_fewest_wordings(augment):
    frames = [Frame(text, None, text[0]) for text in ["a1", "a2", "a3", "b1", "c1", "c2"]]
    assert [x.text for x in neediest_first(frames)] == ["b1", "c1", "a1", "c2", "a2", "a3"]
    rows = [Row(x, target_of("go", [])) for x in ("go on", "keep going")]
    done = augment(table([*rows, Row("stop the music", target_of("stop", []))]), "--budget", 1).ok()
    assert [row.source for row in done.new] == ["turn the music off"]
    assert "2  the budget went to" in done.out


def test_a_wording_that_fits_another_meaning_better_is_dropped(augment, monkeypatch):
    likelihoods = {"switch the music off": 0.9}

    def verdicts(self, pairs):
        return [Verdict(likelihoods.get(pair.source, 0.8), True) for pair in pairs]

    monkeypatch.setattr(Oracle, "verdicts", verdicts)
    rows = [
        Row("stop the music", target_of("pause", [])),
        Row("switch the music off", target_of("power", [])),
    ]
    done = augment(table(rows)).ok()
    assert (done.new, "1  the new wording fits another meaning" in done.out) == ([], True)
    likelihoods["switch the music off"] = 0.7
    assert len(augment(table(rows), out="again.jsonl").ok().new) == 1


@pytest.mark.parametrize("indent", ["", "  "])
def test_rasa_keeps_its_comments_and_sections(augment, indent):
    examples = [f'    - play [{x}]{{"entity": "artist", "role": "lead"}}' for x in ARTISTS]
    nlu = [indent + x for x in ["- intent: no", "  examples: |", *examples]]
    lines = ["# Mine", "nlu:", *nlu, "responses:", "  utter_hi: []"]
    done = augment(lines, name="nlu.yml").ok()
    written = done.path.read_text().splitlines()
    assert (written[:8], written[-2:]) == (lines[:8], lines[-2:])
    assert [*yaml.safe_load(done.path.read_text())] == ["nlu", "responses"]
    assert done.new
    assert {*done.new} <= {
        Row(f"put on {x}", target_of("no", [("artist.lead", x)])) for x in ARTISTS
    }
    assert "is finished" in augment(lines, name="nlu.yml").ok().err


def test_a_file_that_cannot_be_written_back_is_refused_before_the_work(augment, server):
    flow = ['nlu: [{intent: a, examples: ["play it"]}]']
    assert "line 1: to add to nlu" in augment(flow, name="a.yml").refusal()
    assert "name --out b.yml" in augment(flow, name="a.yml", out="b.tsv").refusal()
    assert "has no rows" in augment(["nlu:"], name="a.yml").refusal()
    assert "line 1: the tree's" in augment(["d\tgo\t[IN:GO go"], name="a.tsv").refusal()
    assert not server.calls


def test_snips_keeps_each_slots_type(augment, monkeypatch):
    def utterance(opening, name):
        slot = {"text": name, "slot_name": "artist", "entity": "person"}
        return {"data": [{"text": opening}, slot]}

    dataset = {"intents": {"play": {"utterances": [utterance("play ", x) for x in ARTISTS]}}}
    lines = [json.dumps(dataset | {"language": "en"})]
    with monkeypatch.context() as patch:
        patch.setattr(GrowingFile, "finish_as", full_disk)
        assert "disk is full" in augment(lines, name="in.json").refusal()
    written = json.loads(augment(lines, name="in.json").ok().path.read_text())
    new = written["intents"]["play"]["utterances"][len(ARTISTS) :]
    assert new
    assert all(x in [utterance("put on ", name) for name in ARTISTS] for x in new)
    assert written["language"] == "en"


def test_a_tree_is_built_around_the_new_wording(augment):
    subtrees = {
        "Nina Simone": "[SL:ARTIST Nina Simone ]",
        "Bo's band": "[SL:ARTIST [IN:BAND [SL:NAME Bo ] 's band ] ]",
        "Björk": "[SL:ARTIST Björk ]",
    }
    lines = [f"music\tplay {x}\t[IN:PLAY play {tree} ]" for x, tree in subtrees.items()]
    done = augment(lines, name="top.tsv").ok()
    new = [
        Row(f"put on {x}", f"[IN:PLAY put on {y} ]", domain="music") for x, y in subtrees.items()
    ]
    assert done.new
    assert {*done.new} <= {*new}


def test_lisp_trees_and_workbooks_are_written_back(augment, tmp_path):
    java = "edu.stanford.nlp.sempre.overnight.SimpleWorld"
    example = f'(example (utterance "stop the music") (targetFormula (call {java}.f !type)))'
    done = augment([example], name="a.examples").ok()
    assert done.new == [Row("turn the music off", "( call SW.f ! type )")]
    assert f"{java}.f !type" in done.path.read_text().partition("\n")[2]

    book = Workbook()
    for cells in (["source", "target"], ["stop the music", "-1"]):
        book.active.append(cells)
    book.save(tmp_path / "a.xlsx")
    sheet = load_workbook(augment(None, name="a.xlsx").ok().path).active
    assert [*sheet.values][-1] == ("turn the music off", "-1", "2")


def test_fit_validates_on_no_new_row_and_trains_on_none_from_a_validation_row(tmp_path):
    lines = ["source\ttarget\taugmented_from"]
    for number in range(30):
        lines += [f"old {number}\tf {number}\t", f"new {number}\tf {number}\t{number + 2}"]
        lines += [f"refilled {29 - number}\tf {29 - number}\t{number + 2}"]
    splits = FitFiles(write(tmp_path / "rows.tsv", lines)).read().splits
    assert [row.source[:3] for row in splits["valid"]] == ["old"] * 3
    assert sum(row.source.startswith("new") for row in splits["train"]) == 27
    assert {x.target for x in splits["train"]}.isdisjoint(x.target for x in splits["valid"])


def test_fit_augments_its_training_rows_and_resumes_without_the_writer(server, tmp_path):
    artists = [f"Band {letter}<b>" for letter in "ABCDEFGHIJKLMNOPQRST"]
    rows = [Row(f"play {x}", target_of("play", [("artist", x)])) for x in artists]
    train, out = write(tmp_path / "train.jsonl", table(rows)), tmp_path / "model"
    command = ["fit", "--train", train, "--out", out, "--augment", "m", "--url", server.url]
    flags = ["--", *TINY, "--max-update", 2]
    assert "new rows" in inline(*command, *flags).ok().err
    sources, valid = ((out / f"text/{x}.src").read_text().splitlines() for x in ("train", "valid"))
    new = [source.removeprefix("put on ") for source in sources if source.startswith("put on")]
    assert new
    assert {*new} <= {*artists} - {source.removeprefix("play ") for source in valid}
    log = (out / "logs/train.log").read_text()
    assert re.search(r"train: (\d+) rows have a paraphrase", log)[1] == str(len(sources))
    assert re.search(
        "Rows that were added.*put on Band .&lt;b&gt;", (out / "report.html").read_text(), re.S
    )

    server.calls.clear()
    inline(*command, *flags).ok()
    assert not server.calls
    assert "differs in its augment" in inline(*command[:5], *flags).refusal()
    assert "need --augment" in inline(*command[:5], "--url", server.url).refusal()


def test_pythons_augment_takes_pairs_and_gives_what_fit_reads(server, tmp_path):
    pairs, out = [row[:2] for row in ADDING], tmp_path / "more.jsonl"
    values = {"artist": [f"Singer {x}" for x in "ABCDEF"]}
    made = fairseq_para.augment(pairs, out, writer="m", url=server.url, values=values)
    rows = read_corpus(made).rows
    assert made.path == out and made.summary and {*ADDING} < {*rows}
    assert any(row.source.startswith("in my") and "Singer" in row.target for row in rows)
    with pytest.raises(fairseq_para.InputError, match="side is 'left'"):
        fairseq_para.augment(pairs, out, side="left")
