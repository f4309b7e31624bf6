"""Marks, in HTML, where two texts differ."""

from difflib import SequenceMatcher
from html import escape

from fairseq_para.text.tokens import pieces


def mark_differences(reference: str, output: str) -> tuple[str, str]:
    """Both texts as HTML, each with the tokens that the other lacks marked."""
    wanted, written = pieces(reference), pieces(output)
    edits = SequenceMatcher(None, wanted, written, autojunk=False).get_opcodes()

    def marked(words: list[str], tag: str, spans: list[tuple[str, int, int]]) -> str:
        runs = [(kind, escape("".join(words[start:end]))) for kind, start, end in spans]
        return "".join(
            text if kind == "equal" else f"<{tag}>{text}</{tag}>" for kind, text in runs if text
        )

    return (
        marked(wanted, "ins", [(kind, start, end) for kind, start, end, _, _ in edits]),
        marked(written, "del", [(kind, start, end) for kind, _, _, start, end in edits]),
    )
