"""Length limits that count tokens, though one id may be a phrase of many."""

import re
from collections.abc import Iterable, Sequence

import torch
from fairseq.ngram_repeat_block import NGramRepeatBlock
from fairseq.search import Sampling, Search
from torch import Tensor

from fairseq_para.data.indexer import Indexer
from fairseq_para.data.well_formed import DEAD_END
from fairseq_para.modules.spans import Pointers
from fairseq_para.text.interface import Tokens
from fairseq_para.text.phrases import words_of

# fairseq pads a dictionary with made-up words, to which label smoothing gives some probability.
_NOT_A_WORD = re.compile(r"<s>|madeupword\d{4}|<relation \w+>")
_SMALLEST_SAMPLED = -60.0  # Far below this, a log-probability underflows to no chance at all.
_SHARE_FOR_CLOSING = 0.25  # Of a length limit. An output that loops must still close its brackets.
_HOPELESS = 15.0  # Nats behind an output that has ended, or three million times less likely.


class LimitedSearch(Search):
    """Any of fairseq's searches, less the tokens that would break a sentence's limits."""

    def __init__(
        self,
        search: Search,
        indexer: Indexer,
        no_repeat_ngram_size: int,
    ) -> None:
        super().__init__(dictionary := indexer.target)
        self.search, self._has_spans, self._well_formed = (
            search,
            bool(indexer.spans),
            indexer.well_formed,
        )
        self._block_repeats = (
            NGramRepeatBlock(no_repeat_ngram_size, use_extension=False)
            if no_repeat_ngram_size
            else None
        )
        self._token_words = torch.tensor([len(words_of(token)) for token in dictionary.symbols])
        self._token_words[self.eos] = 0
        not_words = [i for i, x in enumerate(dictionary.symbols) if _NOT_A_WORD.fullmatch(x)]
        self._not_words = torch.tensor(not_words, dtype=torch.long)

    def begin_batch(
        self, sources: Sequence[Tokens], least: Tensor, most: Tensor, extended: int, steps: int
    ) -> None:
        """`least` and `most` are (batch,) numbers of tokens. fairseq ends all after `steps`."""
        self._sources, self._least, self._most, self._steps = sources, least, most, steps
        self._best_ended = dict[int, float]()  # By sentence.
        self._words = torch.nn.functional.pad(self._token_words, (0, extended), value=1).to(
            most.device
        )
        self._not_words = self._not_words.to(most.device)
        self._most_a_step = max(1, int(self._token_words.max()), extended * self._has_spans)
        # Between these steps no hypothesis can be near a limit, so none needs to be measured.
        self._first_free_step = 2 * int(least.max()) - 1 if self._has_spans else int(least.max())
        self._last_free_step = -1

    def step(
        self, step: int, lprobs: Tensor, scores: Tensor, previous: Tensor, sentences: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`lprobs` is (unfinished, beam, width); `sentences` gives their rows in the batch."""
        is_free = self._first_free_step <= step <= self._last_free_step
        late = set() if is_free else self._keep_to_limits(step, lprobs, previous, sentences)
        lprobs.index_fill_(-1, self._not_words, -torch.inf)
        if self._has_spans and step == self._steps - 1:  # A name begun now could not be ended.
            can_write = lprobs[..., : self.vocab_size].isfinite().any(-1, keepdim=True)
            lprobs[..., self.vocab_size :].masked_fill_(can_write, -torch.inf)
        if self._block_repeats is not None:
            # fairseq's generator hands its blocker padded rows, on which it blocks nothing.
            self._block_repeats(previous, lprobs.flatten(0, 1), *lprobs.shape[:2], step)
        if self._well_formed:
            rows, beam = sentences.tolist(), lprobs.size(1)
            sources = [self._sources[row] for row in rows for _ in range(beam)]
            self._well_formed.restrict(lprobs.flatten(0, 1), previous, sources, late)
            if self._best_ended:  # Only a beam search notes them, so sampling never gives up.
                self._end_hopeless(lprobs, scores[..., step - 1], rows)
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
    ) -> set[int]:
        """Returns the hypotheses that are near their upper limit."""
        written, costs = self._lengths(previous)
        written, most = written.view(lprobs.shape[:2]), self._most[sentences, None]
        # Dead beams hold arbitrary tokens, and sampling needs a way for them to end too.
        room = (most - written).clamp(min=0)
        lprobs.flatten(0, 1).masked_fill_(costs > room.view(-1, 1), -torch.inf)
        lprobs[..., self.eos].masked_fill_(written < self._least[sentences, None], -torch.inf)
        spare = (room - _SHARE_FOR_CLOSING * most).flatten().tolist()
        # Even if each step wrote all that it can, the longest would not be late until then.
        self._last_free_step = step + int(min(spare)) // self._most_a_step - 1
        return {row for row, tokens in enumerate(spare) if tokens < 0}

    def _end_hopeless(self, lprobs: Tensor, so_far: Tensor, rows: list[int]) -> None:
        """A stray hypothesis may not end while its brackets are open, and would wander on until
        the length limit. These end as dead ends, which nobody is shown."""
        for place, (row, scores) in enumerate(zip(rows, so_far.tolist(), strict=True)):
            if max(scores) < self._best_ended.get(row, -torch.inf) - _HOPELESS:
                lprobs[place] = -torch.inf
                lprobs[place, :, self.eos] = 2 * DEAD_END

    def _lengths(self, previous: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens that each hypothesis has, and how many each id would add to it."""
        if not self._has_spans:
            return self._words[previous].sum(-1), self._words
        pointers = Pointers.of(previous, self.vocab_size)
        rest_of_name = pointers.cursor - pointers.start
        written = torch.where(pointers.is_end, rest_of_name, self._words[previous]).sum(-1)
        ids = torch.arange(len(self._words), device=previous.device)
        return written, torch.where(pointers.is_start[:, -1:], ids - previous[:, -1:], self._words)
