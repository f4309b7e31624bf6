"""Length limits that count tokens, though one id may be a phrase of many."""

import re

import torch
from fairseq.data import Dictionary
from fairseq.ngram_repeat_block import NGramRepeatBlock
from fairseq.search import Sampling, Search
from torch import Tensor

from fairseq_para.text.phrases import words_of

# fairseq pads a dictionary with made-up words, to which label smoothing gives some probability.
_NOT_A_WORD = re.compile(r"<s>|madeupword\d{4}|<relation \w+>")
_SMALLEST_SAMPLED = -60.0  # Far below this, a log-probability underflows to no chance at all.


class LimitedSearch(Search):
    """Any of fairseq's searches, less the tokens that would break a sentence's limits."""

    def __init__(self, search: Search, dictionary: Dictionary, no_repeat_ngram_size: int) -> None:
        super().__init__(dictionary)
        self.search = search
        self._block_repeats = (
            NGramRepeatBlock(no_repeat_ngram_size, use_extension=False)
            if no_repeat_ngram_size
            else None
        )
        self._token_words = torch.tensor([len(words_of(token)) for token in dictionary.symbols])
        self._token_words[self.eos] = 0
        self._not_words = [
            i for i, token in enumerate(dictionary.symbols) if _NOT_A_WORD.fullmatch(token)
        ]

    def begin_batch(self, least: Tensor, most: Tensor, extended: int) -> None:
        """`least` and `most` are (batch,) numbers of tokens."""
        self._least, self._most = least, most
        self._words = torch.nn.functional.pad(self._token_words, (0, extended), value=1).to(
            most.device
        )

    def step(
        self, step: int, lprobs: Tensor, scores: Tensor, previous: Tensor, sentences: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`lprobs` is (unfinished, beam, width); `sentences` gives their rows in the batch."""
        written = self._words[previous].sum(-1).view(lprobs.shape[:2])
        # Dead beams hold arbitrary tokens, and sampling needs a way for them to end too.
        room = (self._most[sentences, None] - written).clamp(min=0)
        lprobs.masked_fill_(self._words > room[..., None], -torch.inf)
        lprobs[..., self.eos].masked_fill_(written < self._least[sentences, None], -torch.inf)
        lprobs[..., self._not_words] = -torch.inf
        if self._block_repeats is not None:
            # fairseq's generator hands its blocker padded rows, on which it blocks nothing.
            self._block_repeats(previous, lprobs.flatten(0, 1), *lprobs.shape[:2], step)
        if isinstance(self.search, Sampling):
            lprobs -= (lprobs.amax(-1, keepdim=True) - _SMALLEST_SAMPLED).clamp(max=0)
        found_scores, tokens, beams = self.search.step(step, lprobs, scores, previous, sentences)
        self.best_open_scores = found_scores.masked_fill(tokens == self.eos, -torch.inf).amax(-1)
        return found_scores, tokens, beams
