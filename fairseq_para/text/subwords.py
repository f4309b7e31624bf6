"""Splits words into pieces with sentencepiece or subword-nmt, and joins the pieces again.

One model serves sources and targets, so a name splits alike in both and can be copied.
"""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Protocol

from fairseq_para.errors import InputError
from fairseq_para.files.reading import read_lines

SUBWORD_COUNT = 4000


class Subwords(Protocol):
    post_process: str  # fairseq's name for `join`.

    def __init__(self, path: Path) -> None: ...

    @staticmethod
    def learn(lines: Sequence[str], size: int) -> bytes: ...

    def split(self, text: str) -> str: ...

    def join(self, pieces: str) -> str: ...


class SentencePiece:
    post_process = "sentencepiece"

    def __init__(self, path: Path) -> None:
        import sentencepiece

        try:
            self._model = sentencepiece.SentencePieceProcessor(model_file=str(path))
        except (OSError, RuntimeError) as error:
            raise InputError(f"cannot read {path} as a sentencepiece model") from error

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
    post_process = "subword_nmt"

    def __init__(self, path: Path) -> None:
        from subword_nmt.apply_bpe import BPE

        lines = list(read_lines(path))
        if len(lines) < 2 or any(len(line.split(" ")) != 2 for line in lines):
            raise InputError(f"{path} holds no codes of subword-nmt; are the texts too few?")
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


KINDS: dict[str, type[Subwords]] = {"sentencepiece": SentencePiece, "subword-nmt": SubwordNMT}
