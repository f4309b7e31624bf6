import json

import pytest
import sacrebleu
from commands import para, write

from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation.charts import line_chart
from fairseq_para.evaluation.report import mark_differences
from fairseq_para.evaluation.scores import Outputs


def test_scores_of_files(tmp_path):
    references = ["the cat sat on Žyxwü-9.", "a dog ran home, fast", "it is <unk> to me", "yes"]
    outputs = ["the cat sat on Žyxwü-9.", "a dog ran home fast", "", " yes "]
    sources = ["new a", "new b", "a", "b"]
    test = write(tmp_path / "test", map("\t".join, zip(sources, references, strict=True)))
    flags = ["--test", test, "--train", write(tmp_path / "train", ["a b\tnew"]), "--json"]
    scores = json.loads(para("score", write(tmp_path / "hyp", outputs), *flags).ok().out)
    bleu = sacrebleu.BLEU()
    assert scores["bleu"] == pytest.approx(bleu.corpus_score(outputs, [references]).score)
    assert scores["bleu_signature"] == str(bleu.get_signature())
    assert scores["exact_match"] == 50
    assert (scores["unseen_word_rows"], scores["unseen_word_exact_match"]) == (2, 50)


def test_the_output_of_fairseq_generate_is_put_in_order(tmp_path):
    printed = "log\nD-1\t-0.1\tb\nD-1\t-0.2\tworse\nS-0\tx\nD-0\t-0.3\ta\n"
    result = para("score", "--reference", write(tmp_path / "ref", "ab"), "--json", stdin=printed)
    assert json.loads(result.ok().out)["exact_match"] == 100


def test_outputs_for_other_references_get_a_warning(tmp_path):
    result = para("score", "--reference", write(tmp_path / "ref", "a"), stdin="T-0\tb\nD-0\t0\tb")
    assert "1 references in standard input differ" in result.ok().err


def test_too_few_outputs_are_refused(tmp_path):
    result = para("score", "--reference", write(tmp_path / "ref", "ab"), stdin="a\n")
    assert "1 outputs for 2 references" in result.refusal()


def system(correct, rows_a_template):
    rows = [Row("x", "y", template=str(i // rows_a_template)) for i in range(100)]
    return Outputs(["y"] * correct + ["n"] * (100 - correct), rows)


def test_the_interval_is_binomial_for_single_rows_and_wider_for_templates():
    # 50 ± 1.96 · 50 / √100, and for four templates anything from none to all.
    assert system(50, 1).scores()["exact_match_interval"] == pytest.approx((40.2, 59.8), abs=1.3)
    assert system(50, 25).scores()["exact_match_interval"] == (0, 100)
    assert system(100, 1).scores()["exact_match_interval"] == pytest.approx((96.4, 100), abs=0.05)


@pytest.mark.parametrize(
    ("correct", "rows_a_template", "p_value"),
    [(50, 1, 1), (53, 1, 2 / 2**3), (75, 1, 0), (75, 25, 1), (100, 25, 2 / 2**2)],
)
def test_the_paired_test_equals_the_sign_test(correct, rows_a_template, p_value):
    test = system(correct, rows_a_template).compare(system(50, rows_a_template))["exact_match"]
    assert test["difference"] == correct - 50
    assert test["p_value"] == pytest.approx(p_value, abs=0.03)
    assert test["interval"][0] <= test["difference"] <= test["interval"][1]


def test_differences_are_marked_and_escaped():
    marked = mark_differences("a <b> c", "a & c d")
    assert marked == ("a <ins>&lt;b&gt;</ins> c", "a <del>&amp;</del> c <del>d</del>")


def test_a_chart_leaves_out_what_is_not_finite():
    assert line_chart("t", "x", {"loss": [(1, float("nan"))]}) == ""
    assert line_chart("t", "x", {"loss": [(1, 0), (2, float("inf"))]}).count("<circle") == 1
