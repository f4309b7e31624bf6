"""Copying a name as a unit, by two pointers: to its first token, and then to its last.

A pointer's id is the vocabulary's size plus its position, so scores have the layout of `copying`.
All that the decoder needs to know of earlier steps follows from their ids, so training has no
loop over time.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_para.modules.layers import Linear

# A position is this far past the cursor, or up to the next bound. Order matters most close by.
_DISTANCES = (-3, -1, 0, 1, 2, 3, 4, 6, 9)
PLACES = 2 * (len(_DISTANCES) + 1)


class Pointers(NamedTuple):
    """How things stand after each of a decoder's inputs. All are (batch, steps)."""

    is_start: Tensor
    is_end: Tensor
    cursor: Tensor  # The position of the last pointer, or -1.
    start: Tensor  # That of the last start, or -1.

    @classmethod
    def of(cls, ids: Tensor, words: int) -> "Pointers":
        is_pointer = ids >= words
        is_start = is_pointer & (is_pointer.cumsum(1) % 2 == 1)
        cursor, start = (latest(ids - words, mask, -1) for mask in (is_pointer, is_start))
        return cls(is_start, is_pointer & ~is_start, cursor, start)

    def spans(self, width: int) -> Tensor:
        """(batch, steps, source): true within the span that a step ends."""
        positions = torch.arange(width, device=self.cursor.device)
        inside = (positions >= self.start[..., None]) & (positions <= self.cursor[..., None])
        return inside & self.is_end[..., None]

    def places(self, covered: Tensor) -> Tensor:
        """(batch, steps, source) below `PLACES`: how far a position is, and whether it is used."""
        distances = torch.arange(covered.size(-1), device=covered.device) - self.cursor[..., None]
        return 2 * torch.bucketize(distances, _bounds(covered.device), right=True) + covered

    def last(self, steps: int) -> "Pointers":
        is_all = steps == self.cursor.size(1)
        return self if is_all else Pointers._make(part[:, -steps:] for part in self)


@cache
def _bounds(device: torch.device) -> Tensor:
    """Copying them at each step would make a GPU wait."""
    return torch.tensor(_DISTANCES, device=device)


def latest(values: Tensor, mask: Tensor, default: int) -> Tensor:
    """At each step, the value at the last step so far where `mask` is true."""
    steps = torch.arange(mask.size(1), device=mask.device)
    found = torch.where(mask, steps, -1).cummax(1).values
    return values.gather(1, found.clamp(min=0)).masked_fill(found < 0, default)


class Tagger(nn.Module):
    """Tags each source token with its slot, in the BIO scheme, from the encoder's states alone.

    A decoder answers only for the tokens that it copies, and this answers for all. Its loss shapes
    the encoder, and in a search an output pays for each token on which the two disagree.
    """

    slots: Tensor
    has_word: Tensor

    def __init__(self, state_size: int, slots: list[int], has_word: list[bool]) -> None:
        """Both lists say of each vocabulary token what it tells of the name that follows it."""
        super().__init__()
        self.register_buffer("slots", torch.tensor(slots), persistent=False)
        self.register_buffer("has_word", torch.tensor(has_word), persistent=False)
        self.output = Linear(state_size, 2 * (max(slots) + 1) + 1)
        for weight in self.parameters():
            nn.init.zeros_(weight)  # Untrained, it has no say.

    def forward(self, states: Tensor) -> Tensor:
        """(batch, source, tags) log-probabilities. Tag 0 is outside any name."""
        return self.output(states).float().log_softmax(-1)

    def first_tags(self, ids: Tensor, pointers: Pointers) -> Tensor:
        """(batch, steps): the tag that begins a name after each step. The next tag continues it.

        A slot is told by the last word since the previous name, or else by what follows that name.
        """
        is_written = ids < len(self.slots)
        written = ids.masked_fill(~is_written, 0)
        tells = is_written & (self.has_word[written] | pointers.is_end.roll(1, 1))
        return 1 + 2 * latest(self.slots[written], tells, 0)

    def tags(self, ids: Tensor, pointers: Pointers, width: int) -> Tensor:
        """(batch, source): the tags that a whole output gives its source."""
        goes_on = torch.arange(width, device=ids.device) > pointers.start[..., None]
        return ((self.first_tags(ids, pointers)[..., None] + goes_on) * pointers.spans(width)).amax(
            1
        )


def span_regrets(regrets: Tensor, first_tags: Tensor, start: Tensor) -> Tensor:
    """(batch, steps, source): what a name from `start` to each position costs.

    `regrets` (batch, source, tags) is each tag's log-probability less that of the token's best.
    """
    past_start = torch.arange(regrets.size(1), device=start.device) - start[..., None]
    tags = first_tags[..., None] + (past_start > 0)
    return (regrets.transpose(1, 2).gather(1, tags) * (past_start >= 0)).cumsum(-1)
