"""The scores of several paraphrasers, as `score-paraphrases` prints them."""

from collections.abc import Mapping, Sequence

from fairseq_para.evaluation.paraphrase_scores import Figures, SystemScores
from fairseq_para.evaluation.summary import gain_line
from fairseq_para.evaluation.tables import Table, markdown

_TITLES = {"bleu": "BLEU", "diversity": "Diversity", "ibleu": "iBLEU", "consistency": "Consistency"}
_TITLES |= {"unchanged": "Unchanged", "empty": "Empty", "strict_consistency": "Strict consistency"}
_TITLES |= {"useful": "Useful", "variety": "Variety", "useful_and_varied": "Useful and varied"}
_TITLES |= {"only_inserts": "Only inserts"}
_SHOWN_FOR_SUBSETS = (
    ("bleu", "ibleu", "consistency", "strict_consistency"),
    ("useful", "variety", "useful_and_varied", "only_inserts"),
)


def as_tables(systems: Mapping[str, SystemScores], judge: str | None) -> str:
    first = next(iter(systems.values()))
    counted = "pairs" if "bleu" in first.overall else "requests"
    judged = f", judged by {judge}" if judge else ""
    gains = [
        "- {} {} ({})".format(*gain_line(f"{name}: {_TITLES[metric]}", test))
        for name, scores in systems.items()
        for metric, test in scores.comparison.items()
    ]
    parts = [
        f"{first.overall['rows']:,} {counted}{judged}. Brackets hold 95% intervals. "
        f"BLEU is {first.bleu_signature}.",
        markdown(_overall(systems, [key for key in _TITLES if key in first.overall])),
        *(_by_subset(systems, keys) for keys in _SHOWN_FOR_SUBSETS),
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


def _by_subset(systems: Mapping[str, SystemScores], keys: Sequence[str]) -> str:
    """A table under the names of its figures. Empty if none of them was measured."""
    subsets = next(iter(systems.values())).subsets
    keys = [key for key in keys if any(key in figures for figures in subsets.values())]
    if not keys:
        return ""

    def cell(figures: Figures) -> str:
        return " / ".join(f"{figures[key]:.1f}" for key in keys if key in figures)

    titles = [f"{name.replace('_', ' ')} ({x['rows']:,})" for name, x in subsets.items()]
    rows = ([name, *map(cell, scores.subsets.values())] for name, scores in systems.items())
    heading = " / ".join(_TITLES[key] for key in keys)
    return f"{heading}:\n\n{markdown([['System', *titles], *rows])}"
