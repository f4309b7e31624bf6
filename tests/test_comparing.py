"""sweep and report, and fit with domains and subwords."""

import json
import shutil
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from commands import TINY, inline, run_fairseq, write
from scipy.spatial import distance
from toy import toy_rows

import fairseq_para
from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation.comparison import mean_interval
from fairseq_para.evaluation.cosines import mean_cosines, sentences_of
from fairseq_para.parsing.compare_runs import StoredRun
from fairseq_para.parsing.fit_data import FitFiles
from fairseq_para.parsing.settings import LossWeights, ParserSettings
from fairseq_para.parsing.sweep import Grid, Sweep, Trial
from fairseq_para.training.stored_model import StoredModel
from fairseq_para.training.trainer import Validation

FIELD = ["--field", "target=form"]
HOSTILE = "<script>alert(1)</script>"


def domain_rows(names):
    """The same question has another answer in each domain."""
    verbs = {"phone": "dial", "cards": "raise"}
    rows = [
        f"{domain}\t{wording} {name}\t( {verb} {name} )"
        for name in names
        for domain, verb in verbs.items()
        for wording in ("call", "now call")
    ]
    return ["Domain\tsource\tform", *rows]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    names = [f"n{i}" if i % 3 else HOSTILE.replace("1", f"n{i}") for i in range(60)]
    train = write(folder / "train.tsv", domain_rows(names))
    test = write(folder / "test.tsv", domain_rows([HOSTILE, "Zed"]))
    arguments = ["sweep", "--train", train, "--test", test, "--domains", "--aux", "none"]
    arguments += FIELD
    arguments += ["--lr", "1e-6,0.01", "--out", folder / "one", "--", *TINY, "--max-update", 100]
    arguments += ["--validate-interval", 50, "--eval-bleu-args", '{"max_len_b": 20}']
    return folder, arguments, inline(*arguments).ok()


def test_a_sweep_tests_only_its_winner(swept):
    folder, _, result = swept
    assert "| lr0.01 | 100 | best |" in result.out
    assert "On the test rows: exact match 100.0" in result.out
    assert [path.parent.name for path in folder.glob("one/*/test.hyp")] == ["best"]
    scores = json.loads((folder / "one/best/metrics.json").read_text())
    assert scores["exact_match_by_domain"] == {"cards": 100, "phone": 100}


def test_a_sweep_trains_nothing_twice_and_notices_other_flags(swept):
    folder, arguments, first = swept
    before = {path: path.read_bytes() for path in folder.glob("one/lr*/logs/train.log")}
    assert "differs in its flags" in inline(*arguments, "--dropout", 0.2).refusal()
    shutil.rmtree(folder / "one/lr1e-06/logs")
    del before[folder / "one/lr1e-06/logs/train.log"]
    assert first.out.startswith(inline(*arguments[:3], *arguments[5:]).ok().out)
    assert (folder / "one/best/test.hyp").exists()
    assert before == {path: path.read_bytes() for path in before}
    assert "the sweep chooses --lr" in inline(*arguments, "--lr", 1).refusal()


def search(out, grid, score_of):
    """The winner of a sweep whose trials score as `score_of` says, and the trials in order."""

    class Scripted(Sweep):
        def _try(self, trial):
            (out / trial.name).mkdir()
            return Validation("loss", -score_of(trial), is_maximized=False)

    result = Scripted(FitFiles(out), out, ParserSettings("gen"), jobs=1).run(grid)
    return result.best, [trial.name for trial in result.validations]


def test_the_search_goes_in_stages(tmp_path):
    def score_of(trial):
        return {0: -abs(trial.rate - 2), 1: 0, 0.1: trial.rate}[trial.weights.gen]

    best, tried = search(tmp_path, Grid([1, 2, 3], gen=[1, 0.1]), score_of)
    assert tried == ["lr1", "lr2", "lr3", "lr2_gen1", "lr2_gen0.1", "lr1_gen0.1", "lr3_gen0.1"]
    assert best == Trial(3, LossWeights(gen=0.1))


def test_a_baseline_can_win_the_search(tmp_path):
    assert search(tmp_path, Grid([1], gen=[1]), lambda trial: -trial.weights.gen)[0] == Trial(1)


def test_a_model_of_several_domains_must_be_told_one(swept):
    model = fairseq_para.load(swept[0] / "one/best")
    assert model.predict(["call Zed", ""], domain="phone") == ["( dial Zed )", ""]
    lines = write(swept[0] / "lines", ["call Zed"])
    predict = ["predict", swept[0] / "one/best", lines]
    assert inline(*predict, "--domain", "cards").ok().out == "( raise Zed )\n"
    assert "from cards, phone" in inline(*predict).refusal()


def test_rows_without_a_known_domain_are_refused(swept, tmp_path):
    fit = [
        "fit",
        "--train",
        swept[0] / "train.tsv",
        *FIELD,
        "--domains",
        "--out",
        tmp_path,
        "--test",
    ]
    assert (
        "line 2: the row has no domain"
        in inline(*fit, write(tmp_path / "t", ["source\tform", "a\tb"])).refusal()
    )


def copy_run(swept, path, wrong):
    """The winner, as if it had got its first `wrong` test rows wrong."""
    shutil.copytree(swept[0] / "one/best", path)
    outputs = (path / "test.hyp").read_text().splitlines()
    write(path / "test.hyp", ["no"] * wrong + outputs[wrong:])
    scores = inline("score", path / "test.hyp", "--test", path / "text/test.tsv", "--json").ok()
    (path / "metrics.json").write_text(scores.out)
    return path


def test_a_report_pairs_systems_over_their_runs(swept, tmp_path):
    wrong = {"1/old": 4, "2/old": 2, "1/<b>new": 0, "2/<b>new": 2}
    runs = [copy_run(swept, tmp_path / name, count) for name, count in wrong.items()]
    result = inline("report", *runs, "--out", tmp_path / "out", "--example", 1).ok()
    assert "| old | 50.0 75.0 | 62.5 |" in result.out
    new = json.loads((tmp_path / "out/comparison.json").read_text())["systems"]["<b>new"]
    assert (new["mean"], new["comparison"]["difference"]) == (87.5, 25)
    # Each domain has two wordings of two names, so rows an odd distance apart are paraphrases.
    rows = (run := StoredRun(runs[0])).rows
    vectors = run.inspector().vectors(sentences_of(rows))
    cosines = [
        1 - distance.cosine(vectors[x], vectors[y])
        for x, y in combinations(range(len(rows)), 2)
        if rows[x].domain == rows[y].domain and (y - x) % 2
    ]
    assert new["paraphrase_cosine"] == pytest.approx(np.mean(cosines), abs=1e-4)
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed((tmp_path / "out/report.html").read_text())
    assert "script" not in tags
    assert {"<b>new", "Chance of copying"} <= set(text)
    assert HOSTILE in "".join(text)
    assert "<b>new" in ElementTree.parse(tmp_path / "out/cosines.svg").getroot().itertext()
    out = ["--out", tmp_path / "refused"]
    assert "same test rows" in inline("report", *runs[:3], *out).refusal()
    assert "no test scores" in inline("report", swept[0] / "one/lr0.01", *out).refusal()
    assert "none of the systems" in inline("report", *runs, *out, "--baseline", "x").refusal()


def test_the_copy_map_peaks_on_the_name(swept):
    output, maps = StoredRun(swept[0] / "one/best").inspector().maps("now call Zed", "phone")
    assert (output, maps.source) == ("( dial Zed )", ["phone:", "now", "call", "zed"])
    assert maps.copying[maps.steps.index("zed")][3] > 0.5
    assert np.sum(maps.attention, axis=1) == pytest.approx(1, abs=1e-5)


def test_the_interval_over_runs_is_students():
    margin = 4.3027 * 2 / 3**0.5
    assert mean_interval([58, 60, 62]) == pytest.approx((60 - margin, 60 + margin), abs=1e-3)


def test_cosines_pair_other_wordings_of_one_meaning():
    rows = [
        Row("call a", "dial a"),
        Row("call b", "dial b"),
        Row("ring c", "dial c"),
        Row("x", "y"),
    ]
    vectors = np.array([[1.0, 0], [0, 2], [3, 4], [-1, 0]])
    found = mean_cosines(vectors, sentences_of(rows))
    assert found == pytest.approx(((0.6 + 0.8) / 2, (-1 + 0 - 0.6) / 3))
    assert mean_cosines(vectors[2:], sentences_of(rows[2:])) is None


def test_users_of_a_subword_model_see_only_their_own_text(tmp_path):
    def glued(rows):
        return [
            f"{source}\t{target.replace('( ', '(').replace(' )', ')')}" for source, target in rows
        ]

    train = write(tmp_path / "train", glued(toy_rows(4, 1)))
    flags = ["--subwords", "sentencepiece", "--subword-count", 80, "--out", tmp_path / "model"]
    fit = ["fit", "--train", train, "--valid", train, "--test", train, "--aux", "none", *flags]
    length = ["--", *TINY, "--max-update", 200, "--validate-interval", 200]
    inline(*fit, *length).ok()
    outputs = (tmp_path / "model/test.hyp").read_text().splitlines()
    assert json.loads((tmp_path / "model/metrics.json").read_text())["exact_match"] > 80
    assert "differs in its subword_count" in inline(*fit, "--subword-count", 90, *length).refusal()

    moved = (tmp_path / "model/checkpoint_best.pt").rename(tmp_path / "moved.pt")
    sources = [source for source, _ in toy_rows(4, 1)]
    assert len(StoredModel(moved).lexicon.codec.encode_source(sources[0])) > 2
    assert fairseq_para.load(moved).predict(sources) == outputs
    assert (
        run_fairseq("generate", tmp_path / "model/data-bin", "--path", moved).ok().best() == outputs
    )
