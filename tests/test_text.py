"""Text as users write it, through `fit` and fairseq's commands. The rows are model-written."""

import json
import shutil
from random import Random

import pytest
from commands import BIN, PLUGIN, SMALL, TINY, para, run, run_fairseq, write

import fairseq_para
from fairseq_para.files.lines import to_line

WORDINGS = {
    ("call", "person"): ["please ring {}", "call {} now.", "给{}打电话"],
    ("find", "title"): ["who wrote {}?", "Find the author of {}, please"],
}
NAMES = ["Edgar Allan Poe", "The Lord of the Rings", "AC\\DC", 'The "Heroes" Tour', "O'Neil"]
NAMES += ["Cy  Di", "Cy\nDi", "Žyxwü-9"]


def target(intent, slot, name):
    return json.dumps({"intent": intent, "slots": {slot: name}}, ensure_ascii=False)


def made_up_rows(count):
    chance = Random(count)

    def name(wording):
        if not wording.isascii():
            return "".join(chr(0x4E00 + chance.randrange(900)) for _ in range(chance.randint(2, 3)))
        words = ("".join(chance.choices("abeiklmor", k=5)) for _ in range(chance.randint(1, 2)))
        return " ".join(words).title()

    return [
        (wording.format(x := name(wording)), target(*meaning, x))
        for _ in range(count)
        for meaning, wordings in WORDINGS.items()
        for wording in wordings
    ]


TEST = [(f"please ring {name}", target("call", "person", name)) for name in NAMES]
TEST += [(f"who wrote {name}?", target("find", "title", name)) for name in NAMES]
TEST += [("给鲁迅打电话", target("call", "person", "鲁迅"))]


def table(path, rows):
    return write(path, (json.dumps({"source": x, "target": y}) for x, y in rows))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    files = ["--train", table(folder / "train.jsonl", made_up_rows(40))]
    files += ["--test", table(folder / "test.jsonl", TEST)]
    flags = [*SMALL, "--max-update", 500, "--validate-interval", 100]
    para("fit", *files, "--aux", "none", "--out", folder / "model", "--", *flags).ok()
    return folder / "model"


def test_values_longer_and_odder_than_in_training_are_copied_whole_and_escaped(model):
    assert fairseq_para.load(model).predict([x for x, _ in TEST]) == [y for _, y in TEST]
    assert json.loads((model / "metrics.json").read_text())["exact_match"] == 100


def test_other_typings_get_the_same_answer(model):
    typings = [
        "who wrote Dune",
        "Who wrote Dune?!",
        "who\u00a0wrote  Dune… 🙏",
        "ｗｈｏ wrote Dune ？",
    ]
    assert {*fairseq_para.load(model).predict(typings)} == {target("find", "title", "Dune")}


def test_fairseq_prints_the_same_text_from_a_checkpoint_alone(model, tmp_path):
    path = ["--path", shutil.copy(model / "checkpoint_best.pt", tmp_path)]
    sources, outputs = ([to_line(row[side]) for row in TEST] for side in (0, 1))
    result = run_fairseq("generate", model / "data-bin", *path).ok()
    assert [*map(result.best, "STD")] == [sources, outputs, outputs]
    typed = "\n".join(sources) + "\n"
    result = run(BIN / "fairseq-interactive", model / "data-bin", *PLUGIN, *path, stdin=typed).ok()
    assert result.best("D") == outputs


def test_the_scorer_gives_an_output_the_score_that_the_search_did(model):
    flags = [model / "data-bin", "--path", model / "checkpoint_best.pt"]
    searched, scored = (
        run_fairseq("generate", *flags, *more).ok() for more in ([], ["--score-reference"])
    )
    # Around a mark, a value may have been made whole from other pointers than its reference has.
    plain = [n for n, (x, _) in enumerate(TEST) if x.strip("?").replace(" ", "").isalpha()]
    first, second = ([found.scores()[n] for n in plain] for found in (scored, searched))
    assert len(plain) > 5 and first == pytest.approx(second, abs=1e-3)


@pytest.mark.parametrize("search", [["--beam", 8], ["--sampling", "--temperature", 5, "--beam", 8]])
def test_every_hypothesis_is_well_formed_even_for_nonsense(model, tmp_path, search):
    lines = write(tmp_path / "in.txt", ['"', "} { ] : ,", "ring ring who wrote", "\\", "1 2 3"])
    flags = ["--path", model / "checkpoint_best.pt", "--input", lines, "--nbest", 8, *search]
    found = run_fairseq("interactive", model / "data-bin", *flags).ok().lines("D")
    outputs = [json.loads(fields[-1]) for beam in found for fields in beam if fields[-1]]
    assert len(outputs) > 2 * len(found)
    assert {key for output in outputs for key in output} == {"intent", "slots"}


def test_a_length_limit_cuts_no_value_short_and_withholds_what_it_has_no_room_for(model):
    flags = [model / "data-bin", "--path", model / "checkpoint_best.pt", "--max-len-b"]
    # The frame has 22 tokens.
    assert run_fairseq("generate", *flags, 23).ok().best("D") == [to_line(y) for _, y in TEST]
    assert run_fairseq("generate", *flags, 3).ok().best("D") == [""] * len(TEST)


@pytest.mark.parametrize("search", [[], ["--diverse-beam-groups", 2, "--beam", 4]])
def test_each_word_of_a_value_is_aligned_with_the_word_that_it_copies(model, search):
    flags = ["--path", model / "checkpoint_best.pt", "--print-alignment", *search]
    pairs = run_fairseq("generate", model / "data-bin", *flags).ok().best("A")[0].split()
    assert pairs[-3:] == ["2-4", "3-5", "4-6"]  # Edgar Allan Poe


def test_listed_values_teach_a_slot_that_no_wording_tells(tmp_path):
    names = [source.removeprefix("please ring ") for source, _ in made_up_rows(60)[::5]]
    slots = dict(zip(names, ["band", "song"] * 30, strict=True))
    rows = [(f"play {name}", target("play", slot, name)) for name, slot in slots.items()]
    files = ["--train", table(tmp_path / "train.jsonl", rows[:40]), "--aux", "none", "--values"]
    values = write(tmp_path / "values.tsv", (f"{slots[x]}\t{x}" for x in names[40:]))
    flags = ["--", *TINY, "--max-update", 200, "--validate-interval", 100]
    para("fit", *files, values, "--out", tmp_path / "model", *flags).ok()
    outputs = fairseq_para.load(tmp_path / "model").predict([x for x, _ in rows[40:]])
    assert outputs == [y for _, y in rows[40:]]
    wrong = write(tmp_path / "wrong.tsv", ["album\tBlue"])
    refusal = para("fit", *files, wrong, "--out", tmp_path / "other", *flags).refusal()
    assert "'album'" in refusal and "band, song" in refusal
