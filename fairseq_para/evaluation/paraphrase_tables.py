"""The scores of several paraphrasers as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.evaluation.paraphrase_scores import HEADLINES
from fairseq_para.evaluation.summary import gain_line
from fairseq_para.evaluation.tables import markdown

_TITLES = {"bleu": "BLEU", "diversity": "Diversity", "ibleu": "iBLEU", "consistency": "Consistency"}
_TITLES |= {"unchanged": "Unchanged", "empty": "Empty", "strict_consistency": "Strict consistency"}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([f"{x:.1f}" if isinstance(x, float) else str(x) for x in row] for row in rows)
    return markdown([header, *cells])


def as_tables(results: Mapping[str, Any]) -> str:
    systems = results["systems"]
    first = next(iter(systems.values()))
    subsets = [name for name in (*PARAPHRASE_RELATIONS, "unseen_sources") if name in first]
    brief = [key for key in ("bleu", "ibleu", "consistency", "strict_consistency") if key in first]
    judged = f", judged by {results['judge']}" if results["judge"] else ""
    parts = [
        f"{first['rows']:,} pairs{judged}. Brackets hold 95% intervals. "
        f"BLEU is {first['bleu_signature']}.",
        table(
            ["System", *(title for key, title in _TITLES.items() if key in first)],
            [_overall(*system) for system in systems.items()],
        ),
        " / ".join(_TITLES[key] for key in brief) + ":",
        table(
            ["System", *(f"{x.replace('_', ' ')} ({first[x]['rows']:,})" for x in subsets)],
            [
                [name, *(_brief(scores[x], brief) for x in subsets)]
                for name, scores in systems.items()
            ],
        ),
    ]
    gains = [
        "- {} {} ({})".format(*gain_line(f"{name}: {_TITLES[metric]}", test))
        for name, scores in systems.items()
        for metric, test in scores.get("comparison", {}).items()
    ]
    return "\n\n".join(filter(None, [*parts, "\n".join(gains)]))


def _overall(name: str, scores: Mapping[str, Any]) -> list[object]:
    def cell(key: str) -> object:
        if key not in HEADLINES:
            return scores[key]
        return "{:.1f} [{:.1f}, {:.1f}]".format(scores[key], *scores[f"{key}_interval"])

    return [name, *(cell(key) for key in _TITLES if key in scores)]


def _brief(scores: Mapping[str, float], keys: Sequence[str]) -> str:
    return " / ".join(f"{scores[key]:.1f}" for key in keys)
