"""Labels pairs with the oracle, in bounded memory, and resumably if they go to a file."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import INVALID
from fairseq_para.errors import InputError
from fairseq_para.files.reading import name_of, read_json
from fairseq_para.files.streaming import chunks, count_lines
from fairseq_para.files.versions import stamp
from fairseq_para.files.writing import appending, locked, write_json
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.progress import note

# A stopped run goes on from a whole chunk, since in low precision an answer depends on its batch.
PAIRS_AT_ONCE = 512


class Labelling:
    def __init__(
        self,
        path: Path,
        read: Callable[[Path], Iterator[Pair]],
        oracle: ModelChoice,
        device: str | None,
        keeps_labels: bool = False,
    ) -> None:
        self._path, self._read, self._keeps_labels = path, read, keeps_labels
        self._choice, self._device = oracle, device
        self.counts: Counter[str] = Counter()

    def labelled(self) -> Iterator[list[Pair]]:
        return self._label(self._read(self._path), count_lines(self._path, self._read), done=0)

    def write(self, out: Path) -> None:
        """`out` appears when it is whole. Until then, the work is in `out.partial`."""
        total, pairs = count_lines(self._path, self._read), self._read(self._path)
        partial = out.with_name(f"{out.name}.partial")
        self._claim(out, partial)
        if out.exists():
            with open(out, "rb") as file:
                self._skip_finished(file, pairs, out, is_whole=True)
            note(f"{out} is already labelled")
            return
        with locked(partial, f"another label is writing {out}"):
            with open(partial, "r+b") as file:
                left = self._skip_finished(file, pairs, partial, is_whole=False)
            if done := self.counts.total():
                note(f"resuming after {done:,} lines")
            with appending(partial) as write:
                for chunk in self._label(left, total, done):
                    write("".join(pair.line() + "\n" for pair in chunk).encode())
            partial.replace(out)

    def _claim(self, out: Path, partial: Path) -> None:
        record = out.with_name(f".{out.name}.oracle")
        ours = stamp(**asdict(self._choice)) | {"flag": None}
        for path in (out, partial):
            is_work = path.exists() and (path == out or path.stat().st_size)
            if is_work and not record.exists():
                raise InputError(f"{path} exists and label did not write it; use a new --out")
            if is_work and read_json(record) != ours:
                raise InputError(
                    f"{path} was not written with this oracle; remove it or use a new --out"
                )
        write_json(record, ours)

    def _skip_finished(
        self, file: IO[bytes], pairs: Iterator[Pair], path: Path, is_whole: bool
    ) -> Iterator[Pair]:
        """Checks the written chunks against the input, and drops a chunk that was cut short."""
        while True:
            start, chunk = file.tell(), list(islice(pairs, PAIRS_AT_ONCE))
            lines = [line for line in islice(file, PAIRS_AT_ONCE) if line.endswith(b"\n")]
            written = [Pair(*line[:-1].decode(errors="replace").split("\t", 2)) for line in lines]
            is_cut_short = len(written) < len(chunk)
            if [x[:2] for x in written] != [x[:2] for x in chunk[: len(written)]] or (
                is_cut_short and is_whole
            ):
                raise InputError(
                    f"{path} holds other pairs than {name_of(self._path)}; "
                    "remove it or use a new --out"
                )
            if is_cut_short:
                file.truncate(start)
            if is_cut_short or not chunk:
                return chain(chunk, pairs)
            self.counts.update(pair.relation for pair in written)

    def _label(self, pairs: Iterator[Pair], total: int | None, done: int) -> Iterator[list[Pair]]:
        for chunk in chunks(self._path, pairs, total, PAIRS_AT_ONCE, done):
            labelled = self._with_relations(chunk)
            self.counts.update(pair.relation for pair in labelled)
            yield labelled

    def _with_relations(self, pairs: Sequence[Pair]) -> list[Pair]:
        def is_open(pair: Pair) -> bool:
            return any(pair) and not (self._keeps_labels and pair.relation)

        asked = [pair for pair in pairs if is_open(pair) and pair.is_whole()]
        answers = dict(zip(asked, self._oracle.relations(asked) if asked else (), strict=True))
        return [x._replace(relation=answers.get(x, INVALID)) if is_open(x) else x for x in pairs]

    @cached_property
    def _oracle(self) -> Any:
        from fairseq_para.entailment.oracle import Oracle  # Imports torch, which takes seconds.

        return Oracle(self._choice, self._device, exact=False)
