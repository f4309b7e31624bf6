"""Samples many replies of a local model at once, a token at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor

from fairseq_para.paraphrasing.writers.steering import RUN, Biases
from fairseq_para.pretrained.token_tree import TokenTree

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

TREE_TOKENS = 1200  # Of prompts and replies in one tree, where each takes about 0.4 MB.


class Sampling(NamedTuple):
    temperature: float
    least_share: float  # Of the likeliest token's chance. Below it, a small model talks nonsense.
    lines: int = 1
    # In nats, against a first token that another reply with the same `biases` has taken.
    repeat_penalty: float = 0.0


@dataclass
class Reply:
    row: int
    node: int
    room: float  # In tokens.
    biases: Biases
    sampling: Sampling
    tokens: list[int] = field(default_factory=list)
    log_prob: float = 0.0

    def add_token(self, log_probs: Tensor, chance: Random | None) -> int:
        token = self._chosen(log_probs.clone(), chance)
        if self.sampling.repeat_penalty and not self.tokens:
            first = self.biases.setdefault((), {})
            first[token] = first.get(token, 0) - self.sampling.repeat_penalty
        self.tokens.append(token)
        self.log_prob += float(log_probs[token])
        return token

    def _chosen(self, scores: Tensor, chance: Random | None) -> int:
        for token, bias in self.biases.get(tuple(self.tokens[-RUN:]), {}).items():
            scores[token] += bias
        if chance is None:
            return int(scores.argmax())
        shares = (scores - scores.max()).exp()
        likely = (shares >= self.sampling.least_share).nonzero()[:, 0]
        weights = shares[likely] ** (1 / self.sampling.temperature)
        return chance.choices(likely.tolist(), weights.tolist())[0]


def ended(
    tree: TokenTree,
    tokenizer: PreTrainedTokenizerBase,
    replies: list[Reply],
    chance: Random | None,
) -> Iterator[tuple[Reply, str]]:
    """Each reply with its text as it ends, less a line that was cut off."""
    endings = {*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder}
    while replies:
        log_probs = tree.logits([reply.node for reply in replies]).log_softmax(-1)
        going = []
        for reply, scores in zip(replies, log_probs, strict=True):
            token = reply.add_token(scores, chance)
            text = tokenizer.decode(reply.tokens, skip_special_tokens=True)
            if token in endings or text.count("\n") >= reply.sampling.lines:
                yield reply, text
            elif len(reply.tokens) < reply.room:
                reply.node = tree.add(reply.node, [token])
                going.append(reply)
            else:
                yield reply, text.rpartition("\n")[0]
        replies = going


def in_trees(sizes: dict[int, int]) -> Iterator[list[int]]:
    """The rows that share a tree, given the tokens that each is expected to take."""
    rows, size = list[int](), 0
    for row, needed in sizes.items():
        if rows and size + needed > TREE_TOKENS:
            yield rows
            rows, size = [], 0
        rows.append(row)
        size += needed
    if rows:
        yield rows
