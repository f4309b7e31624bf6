"""Several systems, each run on the same splits: their means, intervals and paired tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation.cosines import Cosines
from fairseq_para.evaluation.scores import Outputs
from fairseq_para.evaluation.summary import SIGNIFICANCE, TITLES
from fairseq_para.evaluation.tables import Table


@dataclass(frozen=True)
class Run:
    rows: Sequence[Row]
    outputs: Sequence[str]
    scores: Mapping[str, Any]  # Its metrics.json.
    cosines: Cosines | None


def compare(systems: Mapping[str, Sequence[Run]], baseline: str, metric: str) -> dict[str, Any]:
    """Every system's runs must be in the same order of splits."""
    pooled = {name: _pooled(runs, systems[baseline]) for name, runs in systems.items()}
    figures = {name: _figures(runs, metric) for name, runs in systems.items()}
    for name in systems.keys() - {baseline}:
        figures[name]["comparison"] = pooled[name].compare(pooled[baseline], [metric])[metric]
    return {"metric": metric, "baseline": baseline, "systems": figures}


def _pooled(runs: Sequence[Run], baseline: Sequence[Run]) -> Outputs:
    """A wording that is tested in several runs is resampled as one."""
    rows = [
        row._replace(template=row.template or row.source) for run in baseline for row in run.rows
    ]
    return Outputs([output for run in runs for output in run.outputs], rows)


def _figures(runs: Sequence[Run], metric: str) -> dict[str, Any]:
    values = [run.scores[metric] for run in runs]
    figures = {"runs": values, "mean": fmean(values)}
    figures["interval"] = (
        mean_interval(values) if len(runs) > 1 else runs[0].scores[f"{metric}_interval"]
    )
    unseen = [run.scores for run in runs if run.scores.get("unseen_word_rows")]
    if unseen and metric == "exact_match":
        correct = sum(x["unseen_word_exact_match"] * x["unseen_word_rows"] for x in unseen)
        figures["unseen_words"] = correct / sum(x["unseen_word_rows"] for x in unseen)
    by_domain = [run.scores.get("exact_match_by_domain") for run in runs]
    if all(by_domain) and metric == "exact_match":
        figures["domain_mean"] = fmean(fmean(found.values()) for found in by_domain if found)
    if cosines := [run.cosines for run in runs if run.cosines]:
        figures["paraphrase_cosine"] = fmean(found.paraphrases for found in cosines)
        figures["cosine_gap"] = fmean(found.paraphrases - found.others for found in cosines)
    return figures


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """Student's 95% interval, within what a score can be."""
    from scipy.special import stdtrit  # Slow to import, and the light commands do without.

    margin = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / len(values) ** 0.5
    return max(0, fmean(values) - margin), min(100, fmean(values) + margin)


def table(comparison: Mapping[str, Any]) -> Table:
    """Columns that no system fills are left out."""
    rows = [_cells(name, figures, comparison) for name, figures in comparison["systems"].items()]
    header = [title for title in rows[0] if any(row[title] for row in rows)]
    return [header, *([row[title] for title in header] for row in rows)]


def _cells(name: str, figures: Mapping[str, Any], comparison: Mapping[str, Any]) -> dict[str, str]:
    def shown(key: str, digits: int = 1) -> str:
        return f"{figures[key]:.{digits}f}" if key in figures else ""

    runs, gain, p_value = figures["runs"], "", ""
    if test := figures.get("comparison"):
        gain = "{:+.1f} ({:.1f} to {:.1f})".format(test["difference"], *test["interval"])
        p_value = f"{test['p_value']:.2g}" + ", noise" * (test["p_value"] >= SIGNIFICANCE)
    title = TITLES[comparison["metric"]]
    return {
        "System": name,
        "Runs": " ".join(f"{value:.1f}" for value in runs) if len(runs) > 1 else "",
        title[0].upper() + title[1:]: shown("mean"),
        "95% interval": "{:.1f} to {:.1f}".format(*figures["interval"]),
        "Domain mean": shown("domain_mean"),
        "Unseen words": shown("unseen_words"),
        f"Gain over {comparison['baseline']}": gain,
        "p": p_value,
        "Paraphrase cosine": shown("paraphrase_cosine", 2),
        "Cosine gap": shown("cosine_gap", 2),
    }
