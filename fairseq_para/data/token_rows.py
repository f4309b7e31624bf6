"""One side of a split as a model's tokens, however it is held."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

from fairseq_para.data.row_cache import RowCache

Item = TypeVar("Item", bound=Hashable, covariant=True)


class TokenRows(Protocol[Item]):
    def __len__(self) -> int: ...

    def __getitem__(self, row: int) -> Sequence[Item]: ...

    def __iter__(self) -> Iterator[Sequence[Item]]: ...


class LazyRows(Generic[Item]):
    """Rows that are encoded when they are asked for."""

    def __init__(self, count: int, encode: Callable[[int], Sequence[Item]]) -> None:
        self._count, self._encode = count, RowCache(encode)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, row: int) -> Sequence[Item]:
        return self._encode(row)

    def __iter__(self) -> Iterator[Sequence[Item]]:
        return map(self.__getitem__, range(len(self)))


class PackedRows(LazyRows[Item]):
    """Rows that are encoded once, and held in four bytes a token."""

    def __init__(self) -> None:
        super().__init__(0, self._unpack)
        self._numbers, self._ends = array("i"), array("q", [0])
        self._tokens: list[Item] = []
        self._number_of: dict[tuple[type, Item], int] = {}  # A type tells a `Capitalised` apart.

    def append(self, tokens: Iterable[Item]) -> None:
        for token in tokens:
            number = self._number_of.setdefault((type(token), token), len(self._tokens))
            if number == len(self._tokens):
                self._tokens.append(token)
            self._numbers.append(number)
        self._ends.append(len(self._numbers))
        self._count += 1

    def _unpack(self, row: int) -> Sequence[Item]:
        return [
            *map(self._tokens.__getitem__, self._numbers[self._ends[row] : self._ends[row + 1]])
        ]
