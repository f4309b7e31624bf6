"""What `fit` makes of its rows and flags, before it trains."""

import pytest
from commands import inline, write

from fairseq_para.datasets.rows import Row
from fairseq_para.parsing.fit import Fit
from fairseq_para.parsing.fit_data import FitFiles
from fairseq_para.parsing.settings import ParserSettings
from fairseq_para.parsing.statistics import RowStatistics
from fairseq_para.training.flags import TrainFlags


def flags_for(rows, aux="both", extra=""):
    settings = ParserSettings(aux, user=TrainFlags.from_user(extra.split()))
    return settings.flags(RowStatistics(rows)).values


def settings(count, aux="both", target=lambda i: "y", extra=""):
    return flags_for([Row("x", target(i)) for i in range(count)], aux, extra)


def test_aux_none_changes_only_the_two_weights():
    joint, baseline = settings(500), settings(500, "none")
    assert {flag: value for flag, value in baseline.items() if value != joint[flag]} == {
        "--para-gen-weight": "0",
        "--para-detect-weight": "0",
    }


@pytest.mark.parametrize(
    ("wordings", "paraphrase", "weights"),
    [(5, "", ("0", "0.5")), (40, "", ("0", "0")), (40, "in other words", ("1", "0"))],
)
def test_the_default_losses_follow_the_rows(wordings, paraphrase, weights):
    rows = [Row(f"w{i % wordings} n{i}", f"( n{i} )", paraphrase) for i in range(40)]
    flags = flags_for(rows, aux=None)
    assert (flags["--para-gen-weight"], flags["--para-contrast-weight"]) == weights


@pytest.mark.parametrize(
    ("aux", "expected"),
    [
        ("none", ("0", "0", "0.0005")),
        ("gen", ("0.01", "0", "0.0015")),
        ("detect", ("0", "0.01", "0.0015")),
        (None, ("0.0075", "0.75", "0.0015")),
    ],
)
def test_the_published_network_gets_its_authors_settings(aux, expected):
    flags = settings(320, aux, extra="--arch para_lstm_published")
    assert (flags["--para-gen-weight"], flags["--para-detect-weight"], flags["--lr"]) == expected
    assert (flags["--max-update"], flags["--lr-shrink"]) == (str(20 * 10), "0.98")
    assert "--no-shorten-targets" in flags


def test_the_run_is_sized_to_the_data():
    small, large = settings(300), settings(21_000, target=str)
    assert int(large["--batch-size"]) > int(small["--batch-size"])
    assert 1 < int(large["--max-update"]) / int(small["--max-update"]) < 50
    metrics = [flags["--best-checkpoint-metric"] for flags in (small, large)]
    assert metrics == ["settled_match", "bleu"]


@pytest.mark.parametrize(("wordings", "updates"), [(3200, "2900"), (400, "800")])
def test_many_values_for_few_wordings_need_fewer_updates_and_all_the_n_grams(wordings, updates):
    rows = [Row(f"w{i % wordings} n{i}", f"( n{i} )") for i in range(3200)]
    flags = flags_for(rows)
    assert (flags["--max-update"], "--spelling-affixes" in flags) == (updates, wordings == 3200)


@pytest.mark.parametrize(
    ("extra", "gone"),
    [
        ("--best-checkpoint-metric loss", "--maximize-best-checkpoint-metric"),
        ("--arch=para_lstm_published", "--spelling-buckets"),
        ("-a lstm", "--spelling-buckets"),
        ("--optimizer sgd", "--adam-betas"),
        ("--lr-scheduler inverse_sqrt", "--total-num-update"),
    ],
)
def test_a_replaced_choice_takes_its_flags_with_it(extra, gone):
    assert gone in settings(30)
    assert gone not in settings(30, extra=extra)


@pytest.mark.parametrize(
    ("extra", "updates"),
    [
        ("", 3 * 10),
        ("--max-sentences 8", 3 * 40),
        ("--update-freq 4", 3 * 3),
        ("--update-freq 5,2", 2 + 5 + 5),
        ("--max-tokens 20", 3 * 32),  # A row is one token and its end.
        ("--max-update 7", 7),
        ("--max-update 700", 3 * 10),
    ],
)
def test_the_schedule_counts_the_updates_of_three_epochs(extra, updates):
    assert settings(320, extra=f"--max-epoch 3 {extra}")["--total-num-update"] == str(updates)


def test_the_rate_rises_for_a_twenty_fifth_of_the_run():
    assert settings(50, extra="--max-update 1000")["--warmup-updates"] == "40"


def test_a_short_run_keeps_most_of_its_updates_for_the_targets():
    flags = settings(500, extra="--encoder-type gran --max-update 30")
    assert flags["--encoder-pretraining-updates"] == "10"


def test_accumulated_batches_are_scheduled_as_one_large_batch():
    accumulated, large = (settings(3200, extra=x) for x in ("--update-freq 4", "--batch-size 128"))
    assert accumulated["--max-update"] == large["--max-update"] != settings(3200)["--max-update"]


@pytest.mark.parametrize("extra", ["--update-freq 0", "--max-tokens x", "--max-sentences"])
def test_a_count_that_is_no_number_is_refused(tmp_path, extra):
    flags = ["flags", "--train", write(tmp_path / "rows", ["a\tb"]), "--", *extra.split()]
    assert "needs a whole number" in inline(*flags).refusal()


def fit_of(folder, train, test=None, aux=None):
    files = FitFiles(write(folder / "train", train), test=test and write(folder / "test", test))
    return Fit(files.read(), folder / "out", ParserSettings(aux))


def test_notes_warn_of_data_that_cannot_work(tmp_path):
    notes = " ".join(
        fit_of(tmp_path, [f"call n{i}\tcall p{i}" for i in range(40)], aux="gen").notes
    )
    assert "no training row has a paraphrase" in notes
    assert "100% of validation targets" in notes


def test_notes_name_the_lines_of_clashing_and_leaked_sources(tmp_path):
    train = ["a\tx", "", "b\ty", "a\tz", "b\ty", 'c\t{"k": 1, "l": 2}', 'c\t{"l": 2, "k": 1}']
    notes = " ".join(fit_of(tmp_path, train, test=["new\tx", "b\ty", "a\tx"]).notes)
    assert "train: 1 source(s) have more than one target (lines 1 and 4)" in notes
    assert "test: 2 of 3 test sources are also in training (lines 2, 3)" in notes


def test_a_note_names_the_one_target_that_is_not_json(tmp_path):
    rows = [f'call n{i}\t{{"call": "n{i}"}}' for i in range(9)]
    assert "JSON" not in " ".join(fit_of(tmp_path, rows).notes)
    notes = " ".join(fit_of(tmp_path, [*rows, 'call me\t{"call": "me"']).notes)
    assert "1 target(s) are not JSON, or repeat a key, unlike the rest (line 10)" in notes


def test_a_note_says_when_validation_only_repeats_the_wordings_of_training(tmp_path):
    alike = [f"please call n{i}\tdial ( n{i} )" for i in range(40)]
    assert "4 of 4 validation rows are training rows" in " ".join(fit_of(tmp_path, alike).notes)
    assert "other values" not in " ".join(fit_of(tmp_path, alike, test=["a\tb"]).notes)
    varied = [f"w{i} call n{i}\tdial ( n{i} )" for i in range(40)]
    assert "other values" not in " ".join(fit_of(tmp_path, varied).notes)


def test_a_row_far_longer_than_the_rest_is_only_ever_tested(tmp_path):
    rows, long = [f"call n{i}\t( n{i} )" for i in range(30)], "word " * 1000
    fit = fit_of(tmp_path, [*rows, f"{long}\tx", f"a\t{long}"], test=[f"{long}\tx"])
    assert [*map(len, map(fit.data.splits.get, ("train", "valid", "test")))] == [27, 3, 1]
    assert any("left out 2 row(s)" in text and "(lines 31, 32)" in text for text in fit.notes)
    all_long = fit_of(tmp_path, [f"{long}{i}\tx" for i in range(5)])
    assert len(all_long.data.splits["train"]) == 5


def test_a_row_whose_target_could_not_be_given_out_is_named(tmp_path):
    rows = [f'fly to C{i}\t{{"city": "C{i}"}}' for i in range(12)]
    assert not any("withheld" in text for text in fit_of(tmp_path, rows).notes)
    notes = fit_of(tmp_path, [*rows, 'fly home\t{"city": "Oslo"}']).notes
    assert any("1 training target(s) would be withheld" in x and "fly home" in x for x in notes)
