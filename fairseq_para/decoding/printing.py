"""A hypothesis as fairseq's commands print it: the user's text, with a score for each word."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypedDict

import torch
from torch import Tensor

from fairseq_para.data.dictionary import ByteFallbackDictionary
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.decoding.hypotheses import Hypothesis
from fairseq_para.files.lines import to_line
from fairseq_para.text.interface import Source, to_symbol

Alignment = list[list[str]] | list[tuple[int, int]]


class Printed(TypedDict):
    tokens: Tensor
    score: Tensor
    positional_scores: Tensor  # (words + 1,): the end comes last
    attention: Tensor  # (source words + 1, words + 1), or empty
    alignment: Alignment


class PrintedBeam(Sequence[Printed]):
    """Each is printed when it is asked for, since fairseq's commands mostly want only the first."""

    def __init__(self, beam: list[Hypothesis], show: Callable[[Hypothesis], Printed]) -> None:
        self._size, self._printed = len(beam), cache(lambda place: show(beam[place]))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, place: Any) -> Any:
        found = range(self._size)[place]
        return [*map(self._printed, found)] if isinstance(found, range) else self._printed(found)


def printed(
    hypothesis: Hypothesis,
    source: Source,
    generator: TokenGenerator,
    dictionary: ByteFallbackDictionary,
) -> Printed:
    codec, kind = generator.indexer.codec, generator.args.print_alignment
    line = to_line(codec.decode(source, hypothesis.tokens))
    read, written = codec.word_numbers(source, hypothesis.tokens)
    members, attention = _members(written), torch.empty(0, 0)
    if hypothesis.attention is not None:
        # A copied word points at its source, whatever the marks around it attend to.
        copied = members * (hypothesis.copied_from >= 0)
        counted = torch.where(copied.any(-1, keepdim=True), copied, members)
        means = counted / counted.sum(-1, keepdim=True).clamp(min=1)
        attention = means @ hypothesis.attention.float() @ _members(read).T
    return {
        "tokens": dictionary.passing_ids(map(to_symbol, line.split(" ") if line else ())),
        "score": torch.tensor(generator.score_of(hypothesis)),
        "positional_scores": members @ hypothesis.log_probs,
        "attention": attention.T,
        "alignment": _alignment(attention, kind) if kind else [],
    }


def _members(numbers: list[int]) -> Tensor:
    """(words + 1, tokens + 1): one where a token is in a word. The end is a word of its own."""
    words = torch.tensor([*numbers, max(numbers, default=-1) + 1])
    return torch.nn.functional.one_hot(words).T.float()


def _alignment(attention: Tensor, kind: str) -> Alignment:
    if kind == "soft":
        return [[f"{weight:.6f}" for weight in row] for row in attention.tolist()]
    between_words = attention[:-1, :-1]
    if not between_words.numel():
        return []
    return [(source, word) for word, source in enumerate(between_words.argmax(-1).tolist())]
