"""What every codec offers: the way from a user's text to a model's tokens, and back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fairseq_para.text.shortening import Shortening

Tokens = Sequence[str]
Offsets = tuple[int, int]
CONTROL_SYMBOLS = frozenset({"<s>", "<pad>", "</s>", "<unk>"})


class Source(list[str]):
    """A source's tokens, which remember the text that they were read from."""

    def __init__(
        self, tokens: Iterable[str], text: str, offsets: Sequence[Offsets] = (), relation: str = ""
    ) -> None:
        super().__init__(tokens)
        self.text = text
        self.offsets = offsets  # Of each token before subwords, where copying needs them.
        self.relation = relation  # What a paraphraser is asked for.


@dataclass(frozen=True)
class Codec(ABC):
    shortening: Shortening = field(default_factory=Shortening, kw_only=True)

    @abstractmethod
    def encode_source(self, text: str) -> Source: ...

    def encode_target(self, source: Source, text: str) -> list[str]:
        return self.encode_source(text)

    def encode_name(self, text: str) -> tuple[str, ...]:
        """Its tokens in the middle of a source."""
        return tuple(self.encode_source(text))

    @abstractmethod
    def decode(self, source: Source, tokens: Tokens) -> str: ...

    def word_numbers(self, source: Source, tokens: Tokens) -> tuple[list[int], list[int]]:
        """For each token of a source and of its output, the word between spaces that it is in."""
        return [*range(len(source))], [*range(len(tokens))]


def to_symbol(word: str) -> str:
    """A word's name in a dictionary. The word `</s>` takes a space, to differ from the symbol."""
    return f" {word}" if word in CONTROL_SYMBOLS else word


def to_text(symbols: Iterable[str]) -> str:
    return " ".join(symbol.removeprefix(" ") for symbol in symbols)
