"""A Hugging Face instruction model on this machine as a writer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from random import Random
from typing import TYPE_CHECKING

from torch import Tensor

from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import REVERSE
from fairseq_para.errors import InputError
from fairseq_para.memory import release_freed_memory
from fairseq_para.paraphrasing.writers.interface import Round, Writer, Written
from fairseq_para.paraphrasing.writers.prompts import (
    MAX_SENTENCE_CHARACTERS,
    OPENING,
    conversation,
    reframed,
    rewrite_in,
)
from fairseq_para.paraphrasing.writers.steering import RUN, Biases, copy_biases
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.pretrained.int8 import Int8Linear, has_int8_kernels, use_int8
from fairseq_para.pretrained.loading import choose_device, from_pretrained, positions_of
from fairseq_para.pretrained.precision import has_fast_bfloat16, writer_precision
from fairseq_para.pretrained.token_tree import ROOT, TokenTree, fits_a_tree
from fairseq_para.progress import counting
from fairseq_para.rewards.ranking import Draft
from fairseq_para.text.paragraphs import sentences_of

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

_TEMPERATURE = 0.7
_LEAST_SHARE = 0.15  # Of the likeliest token's chance. Below it, a small model talks nonsense.
_LEAST_LOG_PROB = -0.75  # For a token. Less likely drafts are often untrue, yet pass.
_GROWTH, _ADDED_TOKENS = 1.5, 12  # The room for a reply. One that fills it is dropped.
_OPENING_QUOTE = re.compile(r"""(?<!\S)['‘"“]""")
_TREE_TOKENS = 1200  # Of sentences and drafts in one tree, where each takes about 0.4 MB.


@dataclass
class _Reply:
    row: int
    node: int
    room: float  # In tokens.
    biases: Biases
    tokens: list[int] = field(default_factory=list)
    log_prob: float = 0.0


class LocalWriter(Writer):
    samples, drafts_a_round = 12, 4
    lines_at_once = 24
    least_likelihood = 0.85  # Most of its drafts that the oracle half believes are untrue.

    def __init__(self, name: str, device: str | None) -> None:
        self._choice, self._device = ModelChoice(name, "WRITER"), device
        config = from_pretrained("AutoConfig", self._choice)  # Fails at once for a mistyped path.
        if not fits_a_tree(config.get_text_config()):
            raise InputError(f"{name} has layers other than attention; serve it, and give --url")

    def identity(self) -> str:
        return self._choice.name

    def write(self, requests: Sequence[Pair], turn: Round) -> Written:
        return self._written(requests, turn, is_greedy=False)

    def likeliest(self, requests: Sequence[Pair]) -> Written:
        return self._written(requests, Round(0, 1), is_greedy=True)

    @cached_property
    def _tokenizer(self) -> PreTrainedTokenizerBase:
        tokenizer = from_pretrained("AutoTokenizer", self._choice)
        if not tokenizer.chat_template:
            raise InputError(
                f"{self._choice.name} has no chat template; give an instruction model, default, "
                "or a folder of fit-paraphraser"
            )
        return tokenizer

    @cached_property
    def _network(self) -> PreTrainedModel:
        device = choose_device(self._device)
        dtype = writer_precision(device)
        network = from_pretrained("AutoModelForCausalLM", self._choice, dtype=dtype)
        if not has_fast_bfloat16(device) and has_int8_kernels(device):
            use_int8(network, Int8Linear)
            release_freed_memory()
        return network.eval().to(device)

    def _written(self, requests: Sequence[Pair], turn: Round, is_greedy: bool) -> Written:
        chance, first = Random(f"{turn.seed} {turn.number}"), turn.number * self.drafts_a_round
        drafts: list[list[Draft]] = [[] for _ in requests]
        sources = {
            row: self._tokenizer.encode(request.source, add_special_tokens=False)
            for row, request in sorted(enumerate(requests), key=lambda item: item[1].relation)
            if len(request.source) <= MAX_SENTENCE_CHARACTERS
        }
        with counting(len(sources) * turn.drafts, "draft") as advance:
            for rows in _trees(sources, turn.drafts):
                tree, replies = TokenTree(self._network), list[_Reply]()
                for row in rows:
                    asked = reframed(requests[row], turn.number)
                    prompt, source = self._prompt(asked), sources[row]
                    # A reply that would pass the model's last position is cut off there.
                    if (left := positions_of(self._network) - len(prompt)) <= 0:
                        advance(turn.drafts)
                        continue
                    node = tree.add(ROOT, prompt)
                    room = min(left, _GROWTH * len(source) + _ADDED_TOKENS)
                    kept = turn.kept[row] if turn.kept else frozenset()
                    pieces = self._pieces(source)
                    steer = partial(copy_biases, asked.relation, source, pieces, kept=kept)
                    replies += [
                        _Reply(row, node, room, steer(x, chance))
                        for x in range(first, first + turn.drafts)
                    ]
                for reply, text in self._ended(tree, replies, None if is_greedy else chance):
                    if draft := _draft(requests[reply.row], text, reply):
                        drafts[reply.row].append(draft)
                    advance(1)
        return Written(drafts)

    def _prompt(self, request: Pair) -> list[int]:
        text = self._tokenizer.apply_chat_template(
            conversation(request),
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        return self._tokenizer.encode(text + OPENING, add_special_tokens=False)

    def _pieces(self, tokens: Sequence[int]) -> list[str]:
        """Some tokenizers drop the space of a token that is decoded alone."""
        texts = [self._tokenizer.decode(tokens[:end]) for end in range(len(tokens) + 1)]
        return [longer[len(text) :] for text, longer in pairwise(texts)]

    def _ended(
        self, tree: TokenTree, replies: list[_Reply], chance: Random | None
    ) -> Iterator[tuple[_Reply, str]]:
        """Each reply with its text as it ends, which is empty if it was cut off."""
        endings = {*self._tokenizer.all_special_ids, *self._tokenizer.added_tokens_decoder}
        while replies:
            log_probs = tree.logits([reply.node for reply in replies]).log_softmax(-1)
            going = []
            for reply, scores in zip(replies, log_probs, strict=True):
                token = _chosen(scores, reply, chance)
                reply.tokens.append(token)
                reply.log_prob += float(scores[token])
                text = OPENING + self._tokenizer.decode(reply.tokens, skip_special_tokens=True)
                if token in endings or "\n" in text:
                    yield reply, text
                elif len(reply.tokens) < reply.room:
                    reply.node = tree.add(reply.node, [token])
                    going.append(reply)
                else:
                    yield reply, ""
            replies = going


def _draft(request: Pair, text: str, reply: _Reply) -> Draft | None:
    rewrite = rewrite_in(text, request.source)
    # A small model's second sentence is comment or invention.
    if not rewrite or len(sentences_of(rewrite)) > 1:
        return None
    # A sum would rank highest whichever draft leaves out the most.
    mean = reply.log_prob / len(reply.tokens)
    is_doubtful = mean < _LEAST_LOG_PROB or _guesses_a_title(request.source, rewrite)
    if is_doubtful and request.relation != REVERSE:
        return None
    return Draft(request._replace(target=rewrite), mean, power=1)


def _guesses_a_title(source: str, rewrite: str) -> bool:
    """It gives quotes or capitals to what was typed without, and mistakes where the title ends."""
    typed = {*re.findall(r"\w+", source)}
    capitalised = re.findall(r"(?<=\w )[A-Z][a-z]+", rewrite)
    has_new_capital = any(word not in typed and word.lower() in typed for word in capitalised)
    return has_new_capital or len(_OPENING_QUOTE.findall(rewrite)) > len(
        _OPENING_QUOTE.findall(source)
    )


def _trees(sources: dict[int, list[int]], drafts: int) -> Iterator[list[int]]:
    rows, size = list[int](), 0
    for row, source in sources.items():
        needed = (drafts + 1) * (len(source) + _ADDED_TOKENS // 2)
        if rows and size + needed > _TREE_TOKENS:
            yield rows
            rows, size = [], 0
        rows.append(row)
        size += needed
    if rows:
        yield rows


def _chosen(log_probs: Tensor, reply: _Reply, chance: Random | None) -> int:
    scores = log_probs.clone()
    for token, bias in reply.biases.get(tuple(reply.tokens[-RUN:]), {}).items():
        scores[token] += bias
    if chance is None:
        return int(scores.argmax())
    shares = (scores - scores.max()).exp()
    likely = (shares >= _LEAST_SHARE).nonzero()[:, 0]
    return chance.choices(likely.tolist(), (shares[likely] ** (1 / _TEMPERATURE)).tolist())[0]
