"""A dictionary that spells unknown words in bytes, so that binarizing loses none to `<unk>`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary, data_utils
from torch import Tensor

from fairseq_para.errors import InputError
from fairseq_para.files.reading import BYTE_ORDER_MARK, read_json, read_lines_for_fairseq
from fairseq_para.files.versions import check_stamp, stamp

STAMP_FILE = "fairseq-para.json"
BYTES = 256
END_OF_WORD = ord(" ")
CONTROL_SYMBOLS = frozenset(Dictionary().symbols)


def to_symbol(word: str) -> str:
    """A word's name in a dictionary. The word `</s>` takes a space, to differ from the symbol."""
    return f" {word}" if word in CONTROL_SYMBOLS else word


def to_text(symbols: Iterable[str]) -> str:
    return " ".join(symbol.strip() for symbol in symbols)


def word_dictionary(symbols: Sequence[str]) -> Dictionary:
    """The inverse of `ByteFallbackDictionary.word_symbols`, but for the counts."""
    words = Dictionary()
    for symbol in symbols:
        words.add_symbol(symbol)
    return words


class ByteFallbackDictionary(Dictionary):
    """Ids are laid out as: control symbols and words, 256 bytes, then *passing* ids.

    An unknown word is stored as its UTF-8 bytes and a space. Only the words are saved, so the file
    is an ordinary fairseq dictionary. A passing id stands for one unknown word while decoded text
    is printed and scored, and is never stored.
    """

    def __init__(self, words: Dictionary) -> None:
        super().__init__()
        self.words = words
        self.symbols, self.count = list(words.symbols), list(words.count)
        self.indices = dict(words.indices)
        self.first_byte = len(words)
        for byte in range(BYTES):
            self.add_symbol(f"<byte {byte:02x}>", n=0)

    @classmethod
    def build(
        cls, paths: Iterable[str], threshold: int, size: int, padding_factor: int
    ) -> ByteFallbackDictionary:
        counts = cls.count_words(line for path in paths for line in read_lines_for_fairseq(path))
        words = Dictionary()
        for word, count in counts.items():
            words.add_symbol(to_symbol(word), count)
        words.finalize(threshold=threshold, nwords=size, padding_factor=padding_factor)
        return cls(words)

    @staticmethod
    def count_words(lines: Iterable[str]) -> Counter[str]:
        return Counter(word for line in lines for word in line.split())

    @classmethod
    def load(cls, path: str) -> ByteFallbackDictionary:
        stamp_path = Path(path).with_name(STAMP_FILE)
        if stamp_path.exists():
            check_stamp(read_json(stamp_path), stamp_path)
        try:
            return cls(Dictionary.load(path))
        except (ValueError, RuntimeError) as error:
            raise InputError(f"{path} is not a fairseq dictionary: {error}") from error

    def save(self, path: str) -> None:
        self.words.save(path)
        Path(path).with_name(STAMP_FILE).write_text(json.dumps(stamp()) + "\n")

    def word_symbols(self) -> list[str]:
        return self.words.symbols[self.nspecial :]

    def encode_line(
        self,
        line: str,
        line_tokenizer: Callable[[str], list[str]] = str.split,
        add_if_not_exist: bool = True,
        consumer: Any = None,
        append_eos: bool = True,
        reverse_order: bool = False,
    ) -> Tensor:
        """Spell unknown words, or give them passing ids if `add_if_not_exist`."""
        words = line_tokenizer(line.removeprefix(BYTE_ORDER_MARK))
        ids: list[int] = []
        known = self.words.indices
        for word in reversed(words) if reverse_order else words:
            symbol = to_symbol(word)
            if add_if_not_exist:
                ids.append(self.add_symbol(symbol, n=0))
            elif symbol in known:
                ids.append(known[symbol])
            else:
                ids += [self.first_byte + byte for byte in f"{word} ".encode(errors="replace")]
        return torch.from_numpy(np.array([*ids, self.eos()] if append_eos else ids, np.int32))

    def read(self, ids: Tensor) -> list[str]:
        """One symbol for each word of `ids` (length,), spelled or not, without padding or end."""
        indices, unread = ids.tolist(), (self.pad_index, self.eos_index)
        if max(indices, default=0) < self.first_byte:
            return [self.symbols[index] for index in indices if index not in unread]
        symbols: list[str] = []
        spelling = bytearray()
        for index in indices:
            byte = index - self.first_byte
            if byte == END_OF_WORD:
                symbols.append(to_symbol(spelling.decode(errors="replace")))
                spelling.clear()
            elif 0 <= byte < BYTES:
                spelling.append(byte)
            elif index not in unread:
                symbols.append(self.symbols[index])
        return symbols

    def passing_ids(self, symbols: Iterable[str]) -> Tensor:
        """One id for each symbol and one for the end, so that fairseq's BLEU counts words."""
        return torch.tensor([self.add_symbol(symbol, n=0) for symbol in symbols] + [self.eos()])

    def is_printed(self, symbol: str) -> bool:
        return symbol != self.bos_word

    def string(
        self,
        tensor: Tensor,
        bpe_symbol: str | None = None,
        escape_unk: bool = False,
        extra_symbols_to_ignore: Iterable[int] | None = None,
        unk_string: str | None = None,
    ) -> str:
        if tensor.dim() == 2:
            return "\n".join(
                self.string(row, bpe_symbol, escape_unk, extra_symbols_to_ignore, unk_string)
                for row in tensor
            )
        ignored = {self[index] for index in extra_symbols_to_ignore or ()}
        unknown = self.unk_string(escape_unk) if unk_string is None else unk_string
        symbols = (s for s in self.read(tensor) if self.is_printed(s) and s not in ignored)
        text = to_text(unknown if symbol == self.unk_word else symbol for symbol in symbols)
        return data_utils.post_process(text, bpe_symbol)
