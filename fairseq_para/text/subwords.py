"""Splits words into pieces with sentencepiece or subword-nmt, and joins the pieces again.

One model serves sources and targets, so a value splits alike in both and can be copied.
"""

import io
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Protocol

from fairseq_para.errors import InputError
from fairseq_para.text.literals import shown

SUBWORD_COUNT = 4000  # For corpora of some thousands to some hundred thousand rows.
# Ends each piece but a token's last. No normal form or literal ends in it.
_GOES_ON = "￫"
_CACHED_TOKENS = 2**17


class _Library(Protocol):
    def __init__(self, model: bytes) -> None: ...

    @staticmethod
    def learn(lines: Sequence[str], size: int) -> bytes: ...

    def split(self, text: str) -> str: ...

    def join(self, pieces: str) -> str: ...


class SentencePiece:
    def __init__(self, model: bytes) -> None:
        import sentencepiece

        try:
            self._model = sentencepiece.SentencePieceProcessor(model_proto=model)
        except (OSError, RuntimeError) as error:
            raise InputError("the stored sentencepiece model is damaged") from error

    @staticmethod
    def learn(lines: Sequence[str], size: int) -> bytes:
        import sentencepiece

        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            # Every character needs a piece. A small corpus may have fewer pieces to give.
            vocab_size=max(size, len({letter for line in lines for letter in line}) + 4),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            max_sentence_length=2**20,
            num_threads=1,  # The pieces depend on it.
            minloglevel=2,
        )
        return model.getvalue()

    def split(self, text: str) -> str:
        return " ".join(self._model.encode(text, out_type=str))

    def join(self, pieces: str) -> str:
        return " ".join(pieces.replace(" ", "").replace("▁", " ").split())


class SubwordNMT:
    def __init__(self, model: bytes) -> None:
        from subword_nmt.apply_bpe import BPE

        lines = model.decode(errors="replace").split("\n")[:-1]
        if len(lines) < 2 or any(len(line.split(" ")) != 2 for line in lines):
            raise InputError("subword-nmt has no codes; are the texts too few?")
        self._codes = BPE(io.StringIO("\n".join(lines)))

    @staticmethod
    def learn(lines: Sequence[str], size: int) -> bytes:
        from subword_nmt.learn_bpe import learn_bpe

        codes = io.StringIO()
        if any(len(word) > 1 for line in lines for word in line.split()):
            with redirect_stderr(io.StringIO()):
                learn_bpe(lines, codes, size)
        return codes.getvalue().encode()

    def split(self, text: str) -> str:
        return self._codes.process_line(text)

    def join(self, pieces: str) -> str:
        return f"{pieces} ".replace("@@ ", "").strip()


KINDS: dict[str, type[_Library]] = {"sentencepiece": SentencePiece, "subword-nmt": SubwordNMT}


@dataclass(frozen=True)
class Subwords:
    kind: str
    model: str  # In base 64, as plain data.

    @classmethod
    def of(cls, kind: str, model: bytes) -> "Subwords":
        return cls(kind, b64encode(model).decode())

    @classmethod
    def learn(cls, kind: str, rows: Iterable[Sequence[str]], size: int) -> "Subwords":
        lines = dict.fromkeys(" ".join(filter(str.isalnum, map(shown, row))) for row in rows)
        if not any(lines):
            raise InputError("the training rows have no words to learn subwords from")
        return cls.of(kind, KINDS[kind].learn([*filter(None, lines)], size))

    @cached_property
    def library(self) -> _Library:
        return KINDS[self.kind](b64decode(self.model))

    @cached_property
    def _known(self) -> dict[str, list[str]]:
        return {}

    def split(self, token: str) -> list[str]:
        if token not in self._known:
            if len(self._known) == _CACHED_TOKENS:
                self._known.clear()
            *firsts, last = (token[a:b] for a, b in pairwise([0, *self._cuts(token), len(token)]))
            self._known[token] = [*(piece + _GOES_ON for piece in firsts), last]
        return self._known[token]

    def _cuts(self, token: str) -> list[int]:
        if not (text := shown(token)).isalnum():
            return []
        sizes = (len(piece.strip("▁@")) for piece in self.library.split(text).split())
        return [token.index(text) + cut for cut in accumulate(sizes) if 0 < cut < len(text)]


def join_subwords(pieces: Iterable[str]) -> list[tuple[str, int]]:
    """Each whole token, and the number of its pieces."""
    tokens: list[tuple[str, int]] = []
    goes_on = False
    for piece in pieces:
        begun, size = tokens.pop() if goes_on else ("", 0)
        goes_on = piece.endswith(_GOES_ON)
        tokens.append((begun + piece.removesuffix(_GOES_ON), size + 1))
    return tokens
