"""Scores as sentences, for the terminal and the report alike."""

from statistics import fmean
from typing import NamedTuple

from fairseq_para.evaluation.resampling import SIGNIFICANCE, Interval, PairedTest
from fairseq_para.evaluation.scores import Scores, estimate

TITLES = {"exact_match": "exact match", "bleu": "BLEU"}


class Line(NamedTuple):
    title: str
    value: str
    detail: str


def summarise(scores: Scores) -> list[Line]:
    rows, units = scores["rows"], scores["resampled_units"]
    basis = f"{rows:,} rows" + (f" resampled as {units:,} templates" if units < rows else "")
    details = {"exact_match": basis, "bleu": scores["bleu_signature"]}
    lines = []
    for name, title in TITLES.items():
        score, interval = estimate(scores, name)
        lines.append(Line(title, f"{score:.1f}", f"{_range(interval)}; {details[name]}"))
    if "string_match" in scores:
        detail = "exact match if spacing and the order of JSON keys count too"
        lines.insert(1, Line("string match", f"{scores['string_match']:.1f}", detail))
    if "intent_accuracy" in scores:
        detail = "outputs with the right intent, whatever their values"
        lines.append(Line("intent accuracy", f"{scores['intent_accuracy']:.1f}", detail))
    if "unseen_word_rows" in scores:
        value = scores["unseen_word_exact_match"]
        detail = (
            f"exact match on the {scores['unseen_word_rows']:,} inputs with a word not in training"
        )
        lines.append(Line("unseen words", "-" if value is None else f"{value:.1f}", detail))
    if by_domain := scores.get("exact_match_by_domain"):
        detail = ", ".join(f"{name} {value:.1f}" for name, value in by_domain.items())
        lines.append(Line("domain mean", f"{fmean(by_domain.values()):.1f}", detail))
    tests = scores.get("comparison", {})
    return lines + [gain_line(TITLES[name], test) for name, test in tests.items()]


def gain_line(title: str, test: PairedTest) -> Line:
    verdict = "" if test["p_value"] < SIGNIFICANCE else ", within noise"
    detail = f"{_range(test['interval'])}; baseline {test['baseline']:.1f}; "
    detail += f"p = {test['p_value']:.3g}{verdict}"
    return Line(f"{title} gain", f"{test['difference']:+.1f}", detail)


def as_text(scores: Scores) -> str:
    return "\n".join(
        f"{line.title:<17}{line.value:>6}  ({line.detail})" for line in summarise(scores)
    )


def _range(interval: Interval) -> str:
    return f"95% interval {interval[0]:.1f} to {interval[1]:.1f}"
