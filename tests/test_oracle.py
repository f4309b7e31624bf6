"""The oracle, `label` and `fit-oracle`."""

import math
from itertools import permutations, product

import pytest
import torch
from commands import ROOT, inline, para, run, write
from toy_pairs import WORDS, tiny_nli, write_pairs

from fairseq_para.entailment import label
from fairseq_para.entailment.oracle import Oracle
from fairseq_para.entailment.oracle_training import allowed_classes, label_loss
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import CLASSES, PARAPHRASE_RELATIONS
from fairseq_para.pretrained.choices import ModelChoice

PAIRS = [Pair(f"{a} {b}", f"{b} is {a}") for a, b in permutations(WORDS, 2)]


def oracle_in(folder, labels=None):
    return Oracle(ModelChoice(str(folder), "--oracle", labels))


class Told(Oracle):
    """Each premise is the name of the class that it gets, with a chance of 0.8."""

    def __init__(self):
        self.asked = []

    def chances(self, pairs):
        self.asked += pairs
        return [{name: 0.8 if name == pair.source else 0.1 for name in CLASSES} for pair in pairs]


def test_the_nine_cases():
    assert Told().relations([Pair(*classes) for classes in product(CLASSES, CLASSES)]) == [
        *("equivalent", "forward", "invalid"),
        *("reverse", "neutral", "invalid"),
        *("invalid", "invalid", "contradiction"),
    ]


def test_a_likelihood_is_the_product_of_both_directions():
    verdicts = Told().verdicts([Pair("neutral", "entailment", x) for x in PARAPHRASE_RELATIONS])
    assert [x.likelihood for x in verdicts] == pytest.approx([0.1 * 0.8, 0.1 * 0.1, 0.8 * 0.8])
    assert [x.confirmed for x in verdicts] == [False, False, True]


def test_skipping_hopeless_pairs_confirms_the_same_ones(nli):
    relations = oracle_in(nli).relations(PAIRS)
    assert set(PARAPHRASE_RELATIONS) <= set(relations)
    for asked in PARAPHRASE_RELATIONS:
        verdicts = oracle_in(nli).verdicts([pair._replace(relation=asked) for pair in PAIRS])
        assert [x.confirmed for x in verdicts] == [relation == asked for relation in relations]


def test_the_order_of_classes_is_read_from_the_model(nli, tmp_path):
    other = tiny_nli(tmp_path, CLASSES[::-1], names=["CONTRADICTION", "NEUTRAL", "ENTAILMENT"])
    assert oracle_in(other).relations(PAIRS) == oracle_in(nli).relations(PAIRS)


def test_unnamed_classes_are_refused_until_their_order_is_given(nli, tmp_path):
    model = tiny_nli(tmp_path / "model", CLASSES[::-1], names=[f"LABEL_{i}" for i in range(3)])
    command = ["label", write_pairs(tmp_path / "pairs", PAIRS), "--oracle"]
    assert "--oracle-labels" in inline(*command, model).refusal()
    told = inline(*command, model, "--oracle-labels", "contradiction,neutral,entailment")
    assert told.ok().out == inline(*command, nli).out


def test_a_model_that_cannot_be_downloaded_is_named():
    refused = para("label", "--oracle", "no/such", stdin="a\tb\n", env={"HF_HUB_OFFLINE": "1"})
    assert "no/such" in refused.refusal()
    assert "--oracle a local folder" in refused.refusal()


def test_label_answers_every_line_and_prints_the_shares(agreeable, tmp_path):
    path = write(tmp_path / "pairs", ["a b\tc", "", "d\t", "e\tf\tneutral", "g\th"])
    done = inline("label", path, "--oracle", agreeable).ok()
    assert done.out == "a b\tc\tequivalent\n\nd\t\tinvalid\ne\tf\tequivalent\ng\th\tequivalent\n"
    assert "4 pairs: equivalent 75.0%, invalid 25.0%" in done.err


@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_label_resumes_from_any_byte(nli, tmp_path, monkeypatch, share):
    monkeypatch.setattr(label, "PAIRS_AT_ONCE", 50)
    path, out = write_pairs(tmp_path / "pairs", PAIRS), tmp_path / "out"
    command = ["label", path, "--oracle", nli, "--out", out]
    shares, whole = inline(*command).ok().err, out.read_bytes()
    out.rename(partial := tmp_path / "out.partial").write_bytes(whole[: int(share * len(whole))])
    assert inline(*command).ok().err.endswith(shares)
    assert (out.read_bytes(), partial.exists()) == (whole, False)


def test_label_never_mixes_or_overwrites(nli, agreeable, tmp_path):
    path, out = write_pairs(tmp_path / "pairs", PAIRS[:3]), tmp_path / "out"
    command = ["label", path, "--oracle", nli, "--out", out]
    inline(*command).ok()
    assert "already" in inline(*command).ok().err
    assert "this oracle" in inline(*command, "--oracle", agreeable).refusal()
    assert "did not write it" in inline(*command, "--out", path).refusal()
    for changed in (PAIRS[:2], PAIRS[:4], PAIRS[1:4]):
        write_pairs(path, changed)
        assert "other pairs" in inline(*command).refusal()


def test_a_two_class_label_allows_both_other_classes():
    logits = torch.tensor([[0.5, 0.3, 0.2]] * 2).log()
    loss = label_loss(logits, allowed_classes(["non-entailment", "neutral"], CLASSES))
    assert loss.item() == pytest.approx(-(math.log(0.3 + 0.2) + math.log(0.3)) / 2)


def test_the_recipe_trains_an_oracle_that_label_can_use(nli, tmp_path):
    (data := tmp_path / "data").mkdir()
    three = [f"dog {word}\tcat\tentailment" for word in WORDS]
    three += [f"cat\tdog {word}\tneutral" for word in WORDS]
    write(data / "train.tsv", three)
    write(data / "dev.tsv", three)
    write(data / "hans.txt", ["gold_label\tsentence1\tsentence2", "non-entailment\tcat\tdog"])
    flags = ["--base", nli, "--epochs", 60, "--lr", 0.02]
    assert "100.0 after" in run(ROOT / "recipes/oracle.sh", data, tmp_path / "out", *flags).ok().out
    assert oracle_in(tmp_path / "out").relations([Pair("dog near", "cat")]) == ["forward"]
