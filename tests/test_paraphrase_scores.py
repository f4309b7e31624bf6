"""`score-paraphrases`, the cheap rules, and the rating sheet."""

import csv
import json

import pytest
import sacrebleu
from commands import inline, write
from toy_pairs import toy_pairs, write_pairs

from fairseq_para.evaluation.agreement import interval, krippendorff_alpha, nominal
from fairseq_para.evaluation.cheap_rules import cheap_paraphrase
from fairseq_para.evaluation.paraphrase_scores import SystemScores

PAIRS = toy_pairs(4, seed=1)


def test_scores_count_unchanged_and_empty_outputs_as_misses(agreeable, tmp_path):
    outputs = [pair.target for pair in PAIRS]
    outputs[0], outputs[3] = PAIRS[0].source.upper().rstrip("."), ""
    command = ["score-paraphrases", write(tmp_path / "ours.txt", outputs), "--judge", agreeable]
    command += ["--test", write_pairs(tmp_path / "test", PAIRS)]
    command += ["--train", write_pairs(tmp_path / "train", PAIRS[:3])]
    command += ["--baseline", write(tmp_path / "other.txt", [pair.source for pair in PAIRS])]
    systems = json.loads(inline(*command, "--json").ok().out)["systems"]
    ours = systems["ours"]
    bleu, to_source = (
        sacrebleu.corpus_bleu(outputs, [[x[i] for x in PAIRS]]).score for i in (1, 0)
    )
    assert [ours[key] for key in ("bleu", "diversity", "ibleu")] == pytest.approx(
        [bleu, 100 - to_source, 0.8 * bleu - 0.2 * to_source]
    )
    keys = "consistency", "unchanged", "empty", "strict_consistency"
    assert [ours["equivalent"][key] for key in keys] == [75, 25, 25, 50]
    assert (ours["forward"]["consistency"], ours["unseen_sources"]["rows"]) == (0, 9)
    assert ours["comparison"]["strict_consistency"]["difference"] == pytest.approx(100 * 2 / 12)
    assert [systems["Copy the input"]["equivalent"][key] for key in keys] == [100, 100, 0, 0]
    assert SystemScores.from_json(ours).to_json() == ours
    assert "| Cheap rules |" in inline(*command).ok().out
    assert "onsistency" not in inline(*command, "--no-judge").ok().out


def test_pairs_are_read_from_columns_of_any_name(tmp_path):
    test = write(tmp_path / "test.tsv", ["before\tafter\tkind", *(pair.line() for pair in PAIRS)])
    given = [write(tmp_path / "ours.txt", [pair.target for pair in PAIRS]), "--test", test]
    given += ["--field=source=before", "--field=target=after", "--field=relation=kind"]
    scored = inline("score-paraphrases", *given, "--train", test, "--no-judge", "--json").ok()
    ours = json.loads(scored.out)["systems"]["ours"]
    assert (ours["rows"], ours["bleu"]) == (len(PAIRS), pytest.approx(100))
    assert "unseen_sources" not in ours
    assert f"({len(PAIRS)} items)" in inline("rating-sheet", *given, "--out", tmp_path).ok().err


@pytest.mark.parametrize(
    ("relation", "output"),
    [
        ("equivalent", "The dog runs in the park."),
        ("forward", "A dog runs."),
        ("reverse", "A dog runs in the park in the morning."),
    ],
)
def test_the_cheap_rules(relation, output):
    assert cheap_paraphrase("A dog runs in the park.", relation) == output


def test_alpha():
    # Six values can be paired: 1 twice, 2 thrice and 4 once. One item disagrees, both ways round.
    items = [[1, 1], [2, 2], [2, 4], [5]]
    assert krippendorff_alpha(items, nominal) == pytest.approx(1 - 2 / (2 * (6 + 2 + 3) / 5))
    assert krippendorff_alpha(items, interval) == pytest.approx(1 - 8 / (2 * (6 + 18 + 12) / 5))
    assert krippendorff_alpha([[3, 3], [3, 3]], nominal) is None
    assert krippendorff_alpha([[1], [2]], nominal) is None


def test_a_sheet_is_blind_and_its_answers_find_their_systems(tmp_path):
    good = write(tmp_path / "good.txt", [pair.target for pair in PAIRS])
    bad = write(tmp_path / "bad.txt", [f"=1+{row}" for row in range(len(PAIRS))])
    test = write_pairs(tmp_path / "test", PAIRS)
    making = ["rating-sheet", good, bad, "--test", test, "--out", tmp_path]
    inline(*making).ok()
    assert "in use" in inline(*making).refusal()
    text = (tmp_path / "sheet.csv").read_text(encoding="utf-8-sig")
    assert not any(word in text for word in ("good", "bad", "forward", ",="))
    header, *rows = csv.reader(text.splitlines())
    is_bad = [row[2].startswith("'=") for row in rows]
    assert sum(is_bad) == 12
    assert is_bad not in (sorted(is_bad), is_bad[:2] * 12)

    def filled(name, best):
        answers = {False: [best, 2, "", "Forward"], True: [1, 2, "", "invalid"]}
        table = [header, *(row[:3] + answers[x] for row, x in zip(rows, is_bad, strict=True))]
        return write(tmp_path / name, [";".join(map(str, row)) for row in table])

    key = ["--key", tmp_path / "key.json"]
    scores = json.loads(inline("score-ratings", filled("a", 5), filled("b", 4), *key, "--json").out)
    expected = {"similarity": 4.5, "diversity": 2, "grammar": None, "relation": 100 / 3}
    assert scores["systems"]["good"] == pytest.approx(expected)
    assert (scores["systems"]["bad"]["similarity"], scores["alpha"]["relation"]) == (1, 1)
    renamed = (tmp_path / "a").read_text().replace("grammar", "fluency").splitlines()
    read = inline("score-ratings", write(tmp_path / "d", renamed), *key, "--field=grammar=fluency")
    assert "| good | 12 | 5.00 | 2.00 | - | 33.33 |" in read.ok().out
    inline(*making, "--out", tmp_path / "other", "--seed", 2).ok()
    other_key = inline("score-ratings", tmp_path / "a", "--key", tmp_path / "other/key.json")
    assert "not in this key" in other_key.refusal()
    assert "from 1 to 5" in inline("score-ratings", filled("c", 6), *key).refusal()
