"""The scores of several paraphrasers, as `score-paraphrases` prints them."""

from collections.abc import Mapping

from fairseq_para.evaluation.paraphrase_scores import SystemScores
from fairseq_para.evaluation.summary import gain_line
from fairseq_para.evaluation.tables import Table, markdown

_TITLES = {"bleu": "BLEU", "diversity": "Diversity", "ibleu": "iBLEU", "consistency": "Consistency"}
_TITLES |= {"unchanged": "Unchanged", "empty": "Empty", "strict_consistency": "Strict consistency"}
_SHOWN_FOR_SUBSETS = ("bleu", "ibleu", "consistency", "strict_consistency")


def as_tables(systems: Mapping[str, SystemScores], judge: str | None) -> str:
    first = next(iter(systems.values()))
    brief = [key for key in _SHOWN_FOR_SUBSETS if key in first.overall]
    judged = f", judged by {judge}" if judge else ""
    gains = [
        "- {} {} ({})".format(*gain_line(f"{name}: {_TITLES[metric]}", test))
        for name, scores in systems.items()
        for metric, test in scores.comparison.items()
    ]
    parts = [
        f"{first.overall['rows']:,} pairs{judged}. Brackets hold 95% intervals. "
        f"BLEU is {first.bleu_signature}.",
        markdown(_overall(systems, [key for key in _TITLES if key in first.overall])),
        " / ".join(_TITLES[key] for key in brief) + ":",
        markdown(_by_subset(systems, brief)),
        "\n".join(gains),
    ]
    return "\n\n".join(filter(None, parts))


def _overall(systems: Mapping[str, SystemScores], keys: list[str]) -> Table:
    def cell(scores: SystemScores, key: str) -> object:
        if key not in scores.intervals:
            return scores.overall[key]
        return "{:.1f} [{:.1f}, {:.1f}]".format(scores.overall[key], *scores.intervals[key])

    rows = ([name, *(cell(scores, key) for key in keys)] for name, scores in systems.items())
    return [["System", *(_TITLES[key] for key in keys)], *rows]


def _by_subset(systems: Mapping[str, SystemScores], keys: list[str]) -> Table:
    subsets = next(iter(systems.values())).subsets
    titles = [f"{name.replace('_', ' ')} ({x['rows']:,})" for name, x in subsets.items()]
    rows = (
        [name, *(" / ".join(f"{x[key]:.1f}" for key in keys) for x in scores.subsets.values())]
        for name, scores in systems.items()
    )
    return [["System", *titles], *rows]
