"""What a search found, as a codec's parts, and the choice of those that may be given out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from fairseq_para.codec.interface import Codec
from fairseq_para.codec.segments import expand
from fairseq_para.text.source import Source, Tokens
from fairseq_para.values.alignment import Aligned, Copy, Part
from fairseq_para.values.rendering import Rendered

# Nats. A model that is much surer of a faulty output is not answered with its second guess.
_MAX_LEAD_OF_A_FAULT = 2.0


class Reader:
    """Reads a model's output ids. Those past its `symbols` stand for the source's positions."""

    def __init__(self, symbols: Sequence[str], has_spans: bool, has_segments: bool) -> None:
        self.symbols, self.has_spans = symbols, has_spans
        # The many tokens of a segment or a value cost one choice, and must not make it look better.
        self.counts_steps = has_spans or has_segments

    def __call__(self, ids: Sequence[int], source: Tokens) -> list[list[Part]]:
        """The parts that each id stands for. A value goes with the pointer to its end."""
        size, start, groups = len(self.symbols), None, list[list[Part]]()
        for index in ids:
            if index < size or not self.has_spans:
                groups.append([self.symbols[index] if index < size else source[index - size]])
            elif start is None:
                groups.append([])
                start = index - size
            else:
                groups.append([Copy(start, index - size + 1)])
                start = None
        expanded = iter(expand([part for group in groups for part in group]))
        return [next(expanded) if group else [] for group in groups]


class Hypothesis:
    def __init__(
        self,
        ids: Sequence[int],
        log_probs: Sequence[float],
        source: Tokens,
        reader: Reader,
        attention: Any = None,
    ) -> None:
        """`ids` end with the end's, and `attention` is (steps, padded source) if it was kept."""
        self.ids, self.log_probs, self.attention, self.source = ids, log_probs, attention, source
        self.steps = reader(ids, source)
        self.parts = [part for step in self.steps[:-1] for part in step]
        self.log_prob = sum(log_probs)
        self.length = len(ids) if reader.counts_steps else len(self.parts) + 1

    def score(self, length_penalty: float) -> float:
        return self.log_prob / self.length**length_penalty

    @cached_property
    def tokens(self) -> list[str]:
        return Aligned(self.source, self.parts).tokens()


def distinct(ranked: Iterable[Hypothesis]) -> list[Hypothesis]:
    """A phrase can also be written token by token, which gives the same text again."""
    firsts: dict[tuple[Part, ...], Hypothesis] = {}
    for hypothesis in ranked:
        firsts.setdefault(tuple(hypothesis.parts), hypothesis)
    return [*firsts.values()]


def answers(
    codec: Codec,
    source: Source,
    ranked: Sequence[Hypothesis],
    withholds: bool = True,
    with_rivals: bool = False,
) -> Iterator[tuple[Hypothesis | None, Rendered]]:
    """Those without a fault. Or else one that is withheld and says why, and perhaps its rivals.

    Another output stands in for a faulty best one only if it leaves out none of its values.
    """
    if not ranked:
        yield None, Rendered((), source, fault="no well-formed output was found")
        return
    if not withholds:
        yield from ((x, codec.render(source, x.parts)._replace(fault="")) for x in ranked)
        return
    best = codec.render(source, ranked[0].parts)
    others = ((x, codec.render(source, x.parts)) for x in ranked[1:])
    sound = ((x, rendered) for x, rendered in others if not rendered.fault)
    if not best.fault:
        yield ranked[0], best
    elif (
        (found := next(sound, None))
        and found[0].log_prob > ranked[0].log_prob - _MAX_LEAD_OF_A_FAULT
        and len(found[1].values) >= len(best.values)
    ):
        yield found
    else:
        yield ranked[0], best
        if with_rivals:
            yield from ((x, codec.render(source, x.parts)) for x in ranked[1:])
        return
    yield from sound
