"""The verifier, and `verify` as a command and from Python. The pairs are model-written."""

import pytest
from commands import inline, write
from toy_oracle import Deleter

from fairseq_para import InputError
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.verifier import Verifier
from fairseq_para.entailment.verify import verify_rows

DOG, SMALL_DOG = "The dog is near a barn.", "The small dog is near a barn."
FLAT, MY_FLAT = "I am not looking for a flat.", "I am not looking for a flat in my street."
DOSE = Pair("Take 10 pills with water.", "Take 20 pills with water.", "equivalent")


@pytest.mark.parametrize(
    ("source", "target", "relation", "reason"),
    [
        (SMALL_DOG, DOG, "forward", None),
        (SMALL_DOG, DOG, "reverse", "it says less, not more"),
        (SMALL_DOG, DOG, "equivalent", "it does not say all that the source says"),
        (DOG, SMALL_DOG, "forward", "it says more, not less"),
        (DOG, SMALL_DOG, "equivalent", "it adds something that the source does not say"),
        (DOG, DOG, "equivalent", None),
        (DOG, DOG, "forward", "it says the same, not less"),
        ("The dog is awake.", "The dog is asleep.", "forward", "it contradicts the source"),
        (FLAT, MY_FLAT, "forward", None),
        (FLAT, MY_FLAT, "reverse", 'the change is under "not", so it says less, not more'),
        # A name is added, which only `reverse` may do in an upward place.
        (FLAT, "I am not looking for a flat in Leeds.", "forward", None),
        (
            "Most small dogs bark.",
            "Most dogs bark.",
            "forward",
            'it is unclear whether a change under "most" says more or less',
        ),
    ],
)
def test_reasons(source, target, relation, reason):
    [(flaw, _)] = Verifier(Deleter())([Pair(source, target, relation)])
    assert (flaw and flaw.reason) == reason


def test_the_oracle_gets_only_what_the_rules_let_through():
    oracle, true = Deleter(), Pair(SMALL_DOG, DOG, "forward")
    refused, passed = Verifier(oracle)([DOSE, true])
    assert (bool(refused.flaw), refused.likelihood) == (True, None)
    assert passed == (None, pytest.approx(0.8 * 0.8))
    assert oracle.asked == [true, true.turned()]


def test_without_an_oracle_only_the_rules_refuse():
    findings = Verifier(None)([DOSE, Pair(DOG, SMALL_DOG, "forward")])
    assert [(bool(x.flaw), x.likelihood) for x in findings] == [(True, None), (False, None)]


def test_every_line_is_answered(agreeable, tmp_path):
    rows = [f"{DOG}\t{DOG}\tEquivalent", "", DOSE.line(), f"{DOG}\t\tforward", "a\tb\tneutral"]
    done = inline("verify", write(tmp_path / "rows", rows), "--oracle", agreeable).ok()
    same, empty, dose, unwritten, neutral = done.out.splitlines()
    assert (same, empty) == (f"{DOG}\t{DOG}\tequivalent\tok", "")
    assert dose.startswith(f"{DOSE.line()}\t")
    assert not dose.endswith("\tok")
    assert unwritten == f"{DOG}\t\tforward\tthe paraphrase is empty"
    assert neutral == 'a\tb\tneutral\t"neutral" is not the relation of a paraphrase'
    assert "1 of 4 pairs are ok" in done.err


@pytest.mark.parametrize("flags", [["--min-change", 0.3], ["--keep", "zebra", "--keep", "ne+ar"]])
def test_stricter_checks_apply_only_when_asked(agreeable, tmp_path, flags):
    path = write(tmp_path / "rows", [f"{DOG}\t{DOG.replace('near', 'beside')}\tequivalent"])
    command = ["verify", path, "--oracle", agreeable]
    assert inline(*command).ok().out.endswith("\tok\n")
    assert not inline(*command, *flags).ok().out.endswith("\tok\n")


@pytest.mark.parametrize(
    ("row", "flags", "message"),
    [
        ("a\tb", [], "line 2: no relation"),
        ("a\tb\tsame", [], "line 2: the relation 'same'"),
        ("a\tb\tforward", ["--keep", "("], "--keep '(' is not a regular expression"),
        ("a\tb\tforward", ["--min-change", 30], "--min-change"),
    ],
)
def test_mistakes_are_named_before_a_model_is_loaded(tmp_path, row, flags, message):
    path = write(tmp_path / "rows", ["c\td\tforward", row])
    assert message in inline("verify", path, "--oracle", tmp_path / "none", *flags).refusal()


def test_another_language_gets_one_note(agreeable, tmp_path):
    row = "El perro duerme cerca de la casa.\tEl perro duerme junto a la casa.\tequivalent"
    done = inline("verify", write(tmp_path / "rows", [row] * 2), "--oracle", agreeable).ok()
    assert done.err.count("the checks are for English") == 1


def test_a_pair_too_long_for_the_oracle_is_refused(agreeable):
    rows = [
        ("a dog, " * size + "barking", "a dog, " * size + "yapping", "equivalent")
        for size in (80, 90)
    ]
    fitting, cut = verify_rows(rows, oracle=str(agreeable))
    assert (fitting, "too long" in cut) == ("ok", True)


@pytest.mark.parametrize("rows", [(DOG, DOG, "forward"), ["abc"], [(DOG, DOG)], [(DOG, None, "")]])
def test_python_names_a_row_of_the_wrong_shape(rows):
    with pytest.raises(InputError, match="row 1 is not three strings"):
        verify_rows(rows)


def test_the_default_oracle_under_negation(real_data):
    rows = [(FLAT, MY_FLAT, relation) for relation in ("forward", "reverse", "equivalent")]
    assert [answer == "ok" for answer in verify_rows(rows)] == [True, False, False]
