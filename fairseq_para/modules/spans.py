"""Copying a value as a unit, by two pointers: to its first token, and then to its last.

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

    @classmethod
    def of(cls, ids: Tensor, words: int) -> "Pointers":
        is_pointer = ids >= words
        is_end = is_pointer & (is_pointer.long().cumsum(1) % 2 == 0)
        return cls(is_pointer ^ is_end, is_end, latest(ids - words, is_pointer, -1))

    @property
    def start(self) -> Tensor:
        """Where the value starts, at a step that ends one."""
        return self.cursor.roll(1, 1)

    def spans(self, width: int) -> Tensor:
        """(batch, steps, source): true within the span that a step ends."""
        positions = torch.arange(width, device=self.cursor.device)
        last = torch.where(self.is_end, self.cursor, -1)
        return (positions >= self.start.unsqueeze(2)) & (positions <= last.unsqueeze(2))


def places_of(distances: Tensor, covered: Tensor) -> Tensor:
    """Below `PLACES`: how far each position is past the cursor, and whether it has been copied."""
    return covered.long() + 2 * torch.bucketize(distances, _bounds(distances.device), right=True)


@cache
def _bounds(device: torch.device) -> Tensor:
    """Copying them at each step would make a GPU wait."""
    return torch.tensor(_DISTANCES, device=device)


def latest(values: Tensor, mask: Tensor, default: int) -> Tensor:
    """At each step, the value at the last step so far where `mask` is true."""
    steps = torch.arange(mask.size(1), device=mask.device)
    return torch.where(mask, values, default).gather(1, (mask.long() * steps).cummax(1).values)


class Tagger(nn.Module):
    """Tags each source token with its slot, in the BIO scheme, from the encoder's states alone.

    A decoder answers only for the tokens that it copies, and this answers for all. Its loss shapes
    the encoder, and in a search an output pays for each token on which the two disagree.
    """

    begins: Tensor
    has_word: Tensor

    def __init__(self, state_size: int, slots: list[int], has_word: list[bool]) -> None:
        """Both lists say of each vocabulary token what it tells of the value that follows it."""
        super().__init__()
        # The last entry is for all pointers.
        self.register_buffer("begins", 1 + 2 * torch.tensor([*slots, 0]), persistent=False)
        self.register_buffer("has_word", torch.tensor([*has_word, False]), persistent=False)
        self.output = Linear(state_size, 2 * (max(slots) + 1) + 1)
        for weight in self.parameters():
            nn.init.zeros_(weight)  # Untrained, it has no say.

    def forward(self, states: Tensor) -> Tensor:
        """(batch, source, tags) log-probabilities. Tag 0 is outside any value."""
        return self.output(states).float().log_softmax(-1)

    def first_tags(self, ids: Tensor, pointers: Pointers) -> Tensor:
        """(batch, steps): the tag that begins a value after each step. The next tag continues it.

        A slot is told by the last word since the previous value, or else by what follows that.
        """
        entries = ids.clamp(max=self.begins.size(0) - 1)
        follows_value = pointers.is_end.roll(1, 1) & ~pointers.is_start
        return latest(self.begins[entries], self.has_word[entries] | follows_value, 1)

    def tags(self, ids: Tensor, pointers: Pointers, width: int) -> Tensor:
        """(batch, source): the tags that a whole output gives its source."""
        goes_on = torch.arange(width, device=ids.device) > pointers.start[..., None]
        return ((self.first_tags(ids, pointers)[..., None] + goes_on) * pointers.spans(width)).amax(
            1
        )


def span_regrets(regrets: Tensor, first_tags: Tensor, past_start: Tensor) -> Tensor:
    """(batch, steps, source): what a value from its start to each position costs.

    `regrets` (batch, tags, source) is each tag's log-probability less that of the token's best.
    `first_tags` is (batch, steps, 1), and `past_start` has each position's distance from the start.
    """
    return (regrets.gather(1, first_tags + (past_start > 0)) * (past_start >= 0)).cumsum(-1)
