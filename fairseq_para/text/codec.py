"""The codec of `fit` and the task `paraphrase_multitask`, fitted on the training rows.

    source:  domain -> tokens -> normal forms -> subwords
    target:  tokens -> names and literals -> subwords -> shortening

Decoding an encoded target gives back the very same string, whatever it holds.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from fairseq_para.text.interface import Codec, Source, Tokens
from fairseq_para.text.names import Frame, wordings_and_frames
from fairseq_para.text.normalising import Normaliser, Pairs
from fairseq_para.text.quoting import Quoting
from fairseq_para.text.subwords import Subwords, join_subwords
from fairseq_para.text.targets import Notation
from fairseq_para.text.tokens import is_gap, normal, split

MAX_FITTED_ROWS = 10_000  # A notation shows in far fewer, and fitting reads each row several times.
# A formal target is made of copied tokens and a few others. Free text is not.
_COMMON_TOKENS, _MIN_SHARE_OF_COMMON = 200, 0.8
_AFTER_DOMAIN = ": "
TOKENS_A_WORD = 4  # What a limit on words allows for their marks and subwords.


def tagged(text: str, domain: str) -> str:
    """A source as a model with domains takes it, in fairseq's commands too."""
    return f"{domain}{_AFTER_DOMAIN}{text}" if domain and text else text


def domain_of(text: str) -> str:
    domain, found, _ = text.partition(_AFTER_DOMAIN)
    return domain if found else ""


def fitted_rows(count: int) -> range:
    """Rows from all over a corpus, which may be sorted."""
    return range(0, count, -(-count // MAX_FITTED_ROWS) or 1)


@dataclass(frozen=True)
class TextCodec(Codec):
    is_free_text: bool = False
    normaliser: Normaliser = field(default_factory=Normaliser)
    notation: Notation = field(default_factory=Notation)
    domains: list[str] = field(default_factory=list)
    subwords: Subwords | None = None

    @classmethod
    def fit(cls, pairs: Pairs) -> "TextCodec":
        """Free text, as in translation, keeps its case and marks, and has no escapes."""
        pairs = [pairs[row] for row in fitted_rows(len(pairs))]
        is_free_text = _is_free_text(pairs)
        normaliser = Normaliser() if is_free_text else Normaliser.fit(pairs)
        quoting = Quoting() if is_free_text else Quoting.fit(pairs)
        rows = [(normaliser(source), target) for source, target in pairs]
        return cls(is_free_text, normaliser, Notation.fit(rows, quoting))

    def encode_source(self, text: str) -> Source:
        whole = self._whole_tokens(text)
        if not self.subwords:
            return whole
        return Source(self._split(whole), text, whole.offsets)

    def encode_target(self, source: Source, text: str) -> list[str]:
        whole = self._joined(source)
        return self._split(self.notation.encode(whole, text, self.normaliser.folds_case))

    def encode_name(self, text: str) -> tuple[str, ...]:
        tokens = (x for x in self.normaliser.pieces(text) if not is_gap(x))
        return tuple(self._split([normal(x, self.normaliser.folds_case) for x in tokens]))

    def decode(self, source: Source, tokens: Tokens) -> str:
        return "".join(self._printed(source, tokens))

    def word_numbers(self, source: Source, tokens: Tokens) -> tuple[list[int], list[int]]:
        edges = [0, *(end for _, end in source.offsets)]
        read = [source.text[start:end] for start, end in pairwise(edges)]
        sides = self._by_piece(read, source), self._printed(source, tokens)
        first, second = ([*accumulate(text.count(" ") for text in side)] for side in sides)
        return first, second

    def frames(self, pairs: Pairs) -> list[tuple[Frame, Frame]]:
        """The wording and the meaning of each pair: its two sides, less their names."""
        sources = (self.encode_source(source) for source, _ in pairs)
        rows = zip(sources, pairs, strict=True)
        return wordings_and_frames((x, self.encode_target(x, pair[1])) for x, pair in rows)

    def _whole_tokens(self, text: str) -> Source:
        domain = domain_of(text)
        if not domain or domain not in self.domains:
            return self.normaliser(text)
        rest = self.normaliser(text[(size := len(domain + _AFTER_DOMAIN)) :])
        offsets = [(0, size - 1), *((start + size, end + size) for start, end in rest.offsets)]
        return Source(["_".join(domain.split()) + ":", *rest], text, offsets)

    def _split(self, tokens: list[str]) -> list[str]:
        return (
            [x for token in tokens for x in self.subwords.split(token)] if self.subwords else tokens
        )

    def _joined(self, source: Source) -> Source:
        return self._whole_tokens(source.text) if self.subwords else source

    def _printed(self, source: Source, tokens: Tokens) -> list[str]:
        whole = [token for token, _ in join_subwords(tokens)] if self.subwords else tokens
        return [*self._by_piece(self.notation.printed(self._joined(source), whole), tokens)]

    def _by_piece(self, texts: Sequence[str], pieces: Tokens) -> Iterator[str]:
        """The text of each whole token goes to its first piece."""
        for text, (_, size) in zip(texts, join_subwords(pieces), strict=True):
            yield from [text, *[""] * (size - 1)]


def _is_free_text(pairs: Pairs) -> bool:
    written: Counter[str] = Counter()
    for source, target in pairs:
        present = {*map(normal, split(source))}
        written.update(token for token in map(normal, split(target)) if token not in present)
    common = sum(count for _, count in written.most_common(_COMMON_TOKENS))
    return common < _MIN_SHARE_OF_COMMON * written.total()
