"""The size of a new LSTM, and of its steps, for a number of training rows.

The model's own defaults, which suit the smaller corpora, are in `models.presets`.
"""

from typing import NamedTuple

from fairseq_para.training.flags import Flags
from fairseq_para.training.schedule import Batching
from fairseq_para.training.settings import Component

MAX_NARROW_PAIRS = 200_000
_MAX_SMALL_ROWS = 20_000
_WIDE: Flags = {
    "--encoder-embed-dim": 256,
    "--encoder-hidden-size": 256,
    "--decoder-embed-dim": 256,
    "--decoder-hidden-size": 512,
    "--decoder-out-embed-dim": 256,
    "--dropout": 0.2,
}


class LstmSize(NamedTuple):
    batching: Batching
    learning_rate: float
    dimensions: Flags
    weight_decay: float = 0.05

    @classmethod
    def for_rows(cls, rows: int, fine_tunes: bool = False) -> "LstmSize":
        if rows <= _MAX_SMALL_ROWS and fine_tunes:  # Each row is dear, so steps are smaller.
            return cls(Batching(16), 5e-3, {})
        if rows <= _MAX_SMALL_ROWS:
            return cls(Batching(32), 8e-3, {})
        return cls(Batching(128), 2e-3, _WIDE)

    @classmethod
    def for_pairs(cls, pairs: int) -> "LstmSize":
        """A paraphraser stays narrow for longer, so that a CPU can go on to tune it."""
        is_middling = _MAX_SMALL_ROWS < pairs <= MAX_NARROW_PAIRS
        return cls(Batching(64), 8e-3, {"--dropout": 0.1}) if is_middling else cls.for_rows(pairs)

    def arch(self, options: Flags) -> Component:
        return Component("para_lstm", {**self.dimensions, **options})
