"""A hypothesis as fairseq's commands print it: the user's text, with a score for each word."""

from typing import TypedDict

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from fairseq_para.answering.hypotheses import Hypothesis
from fairseq_para.data.dictionary import ByteFallbackDictionary
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.files.lines import to_line
from fairseq_para.text.source import Source, to_symbol
from fairseq_para.values.alignment import Aligned
from fairseq_para.values.rendering import Rendered

Alignment = list[list[str]] | list[tuple[int, int]]


class Printed(TypedDict):
    tokens: Tensor
    score: Tensor
    positional_scores: Tensor  # (words + 1,): the end comes last
    attention: Tensor  # (source words + 1, words + 1), or empty
    alignment: Alignment


def printed(
    found: Hypothesis | None,
    rendered: Rendered,
    source: Source,
    generator: TokenGenerator,
    dictionary: ByteFallbackDictionary,
) -> Printed:
    """An answer that is withheld is an empty line, with no chance."""
    line, kind = to_line(rendered.text), generator.args.print_alignment
    score, scores, attention = -torch.inf, torch.tensor([-torch.inf]), torch.empty(0, 0)
    if found and not rendered.fault:
        score, (scores, attention) = generator.score_of(found), _by_word(found, source, generator)
    return {
        "tokens": dictionary.passing_ids(map(to_symbol, line.split(" ") if line else ())),
        "score": torch.tensor(score),
        "positional_scores": scores,
        "attention": attention.T,
        "alignment": _alignment(attention, kind) if kind else [],
    }


def _by_word(found: Hypothesis, source: Source, generator: TokenGenerator) -> tuple[Tensor, Tensor]:
    """The log-probabilities, of which a phrase's goes to its first word, and the attention."""
    indexer = generator.indexer
    read, written = indexer.codec.word_numbers(source, found.parts)
    sizes = torch.tensor([len(Aligned(source, step).tokens()) for step in found.steps])
    members, steps = _members(written), torch.tensor(found.log_probs)
    scores = members @ torch.zeros(int(sizes.sum())).index_add_(0, sizes.cumsum(0) - sizes, steps)
    if found.attention is None:
        return scores, torch.empty(0, 0)
    tokens = found.attention[: len(sizes), : len(source) + 1].cpu().float()
    tokens = tokens.repeat_interleave(sizes, 0)
    # A copied word points at its source, whatever the marks around it attend to.
    pointed = zip((x - len(indexer.target) + 1 for x in found.ids), sizes.tolist(), strict=True)
    places = torch.tensor([x if end > 0 else -1 for end, n in pointed for x in range(end - n, end)])
    tokens[places >= 0] = one_hot(places[places >= 0], len(source) + 1).float()
    copied = members * (places >= 0)
    counted = torch.where(copied.any(-1, keepdim=True), copied, members)
    return scores, counted / counted.sum(-1, keepdim=True).clamp(min=1) @ tokens @ _members(read).T


def _members(numbers: list[int]) -> Tensor:
    """(words + 1, tokens + 1): one where a token is in a word. The end is a word of its own."""
    return one_hot(torch.tensor([*numbers, max(numbers, default=-1) + 1])).T.float()


def _alignment(attention: Tensor, kind: str) -> Alignment:
    if kind == "soft":
        return [[f"{weight:.6f}" for weight in row] for row in attention.tolist()]
    between_words = attention[:-1, :-1]
    if not between_words.numel():
        return []
    return [(source, word) for word, source in enumerate(between_words.argmax(-1).tolist())]
