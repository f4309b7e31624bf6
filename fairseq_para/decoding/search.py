"""Length limits that count tokens, though one id may be a phrase of many."""

from collections.abc import Iterable

import torch
from fairseq.data import Dictionary
from fairseq.ngram_repeat_block import NGramRepeatBlock
from fairseq.search import Sampling, Search
from torch import Tensor

from fairseq_para.answering.well_formed import NOT_A_WORD
from fairseq_para.codec.phrases import words_of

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
        not_words = [i for i, x in enumerate(dictionary.symbols) if NOT_A_WORD.fullmatch(x)]
        self._not_words = torch.tensor(not_words, dtype=torch.long)

    def begin_batch(self, least: Tensor, most: Tensor, extended: int) -> None:
        """`least` and `most` are (batch,) numbers of tokens."""
        self._least, self._most = least, most
        self._best_ended = dict[int, float]()  # By sentence.
        self._words = torch.nn.functional.pad(self._token_words, (0, extended), value=1).to(
            most.device
        )
        self._not_words = self._not_words.to(most.device)
        self._most_a_step = max(1, int(self._token_words.max()))
        # Between these steps no hypothesis can be near a limit, so none needs to be measured.
        self._first_free_step, self._last_free_step = int(least.max()), -1

    def step(
        self, step: int, lprobs: Tensor, scores: Tensor, previous: Tensor, sentences: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`lprobs` is (unfinished, beam, width); `sentences` gives their rows in the batch."""
        if not self._first_free_step <= step <= self._last_free_step:
            self._keep_to_limits(step, lprobs, previous, sentences)
        lprobs.index_fill_(-1, self._not_words, -torch.inf)
        if self._block_repeats is not None:
            # fairseq's generator hands its blocker padded rows, on which it blocks nothing.
            self._block_repeats(previous, lprobs.flatten(0, 1), *lprobs.shape[:2], step)
        if isinstance(self.search, Sampling):
            lprobs -= (lprobs.amax(-1, keepdim=True) - _SMALLEST_SAMPLED).clamp(max=0)
        self._candidates = self.search.step(step, lprobs, scores, previous, sentences)
        return self._candidates

    def note_ended(self, sentence: int, log_probs: Iterable[float]) -> float:
        """Returns the best of all that have ended, for that row of the batch."""
        self._best_ended[sentence] = max(self._best_ended.get(sentence, -torch.inf), *log_probs)
        return self._best_ended[sentence]

    def best_open(self, place: int) -> float:
        """The best score that goes on after this step, for one of the unfinished sentences."""
        scores, tokens = (part[place].tolist() for part in self._candidates[:2])
        going_on = (x for x, token in zip(scores, tokens, strict=True) if token != self.eos)
        return max(going_on, default=-torch.inf)

    def _keep_to_limits(
        self, step: int, lprobs: Tensor, previous: Tensor, sentences: Tensor
    ) -> None:
        written = self._words[previous].sum(-1).view(lprobs.shape[:2])
        # Dead beams hold arbitrary tokens, and sampling needs a way for them to end too.
        room = (self._most[sentences, None] - written).clamp(min=0)
        lprobs.flatten(0, 1).masked_fill_(self._words > room.view(-1, 1), -torch.inf)
        lprobs[..., self.eos].masked_fill_(written < self._least[sentences, None], -torch.inf)
        # Even if each step wrote all that it can, the longest would have room until then.
        self._last_free_step = step + int(room.min()) // self._most_a_step - 1
