"""The report of `fit-paraphraser`: both stages' curves, and what the model changes."""

from collections.abc import Sequence
from html import escape

from fairseq_para.entailment.pairs import Pair
from fairseq_para.evaluation.differences import mark_differences
from fairseq_para.evaluation.page import Curves, charts, page

MAX_EXAMPLES = 60
_SUPERVISED = {
    "Loss": {"train_loss": "training", "valid_loss": "validation"},
    "Validation scores": {"valid_ibleu": "iBLEU", "valid_unchanged": "unchanged, %"},
}
_REWARDS = {
    "Reward": {"reward": "samples", "valid_reward": "validation"},
    "Scorers": {name: name for name in ("consistency", "similarity", "diversity", "adversary")},
    "Validation scores": _SUPERVISED["Validation scores"],
}


def paraphraser_report(
    name: str,
    notes: Sequence[str],
    supervised: Curves,
    rewards: Curves,
    examples: Sequence[Pair],
    commands: Sequence[str],
) -> str:
    sections = {"Learning from the pairs": charts(_SUPERVISED, supervised)}
    if rewards:
        sections["Learning from rewards"] = charts(_REWARDS, rewards)
    sections["Validation inputs, decoded without re-ranking"] = (
        "<p>Marked: <del>dropped</del> and <ins>added</ins>. No oracle has checked these.</p>"
        + "\n".join(map(_example, examples[:MAX_EXAMPLES]))
    )
    return page(name, notes, sections, commands)


def _example(pair: Pair) -> str:
    output, source = mark_differences(pair.target, pair.source)
    return (
        f'<dl><dt>input</dt><dd dir="auto">{source}</dd>'
        f'<dt>{escape(pair.relation)}</dt><dd dir="auto">{output}</dd></dl>'
    )
