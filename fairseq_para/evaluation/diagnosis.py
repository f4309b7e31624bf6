"""Where a parser goes wrong: by intent or form, by slot, and what it takes for what."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fairseq_para.datasets.rows import Row
from fairseq_para.evaluation.scores import Outputs
from fairseq_para.text.intents import intent_of
from fairseq_para.text.matching import matches
from fairseq_para.values.rendering import Rendered, Value

_WITHHELD = "nothing, since the answer was withheld"


class KindScore(NamedTuple):
    kind: str
    rows: int
    wrong: int
    recognised: int  # Outputs of the right kind, whatever their values.


class SlotScore(NamedTuple):
    slot: str
    wanted: int
    written: int
    right: int

    def precision_recall_f1(self) -> tuple[float, ...]:
        sizes = self.written, self.wanted, (self.written + self.wanted) / 2
        return tuple(100 * self.right / size if size else 0.0 for size in sizes)


def kind_of(target: str, reading: Rendered) -> str:
    """The intent if the target names one, and else its form."""
    return intent_of(target) or reading.form


class _Compared(NamedTuple):
    kind: str
    taken_for: str | None  # The output's kind, if it is another.
    wanted: Sequence[Value]
    written: Sequence[Value]


class Diagnosis:
    def __init__(
        self, outputs: Outputs, read: Callable[[Row], Rendered], found: Sequence[Rendered]
    ) -> None:
        self._correct, self._rows = outputs.correct, list[_Compared]()
        for row, output, is_right in zip(outputs.rows, found, self._correct, strict=True):
            wanted = read(row)
            written = wanted if is_right else output._replace(values=()) if output.fault else output
            kind = kind_of(row.target, wanted)
            given = _WITHHELD if output.fault else kind_of(output.text, written)
            taken_for = None if is_right or matches(given, kind) else given
            self._rows.append(_Compared(kind, taken_for, wanted.values, written.values))

    def kinds(self) -> list[KindScore]:
        """Those with most errors first."""
        rows = Counter(row.kind for row in self._rows)
        wrong = Counter(x.kind for x, ok in zip(self._rows, self._correct, strict=True) if not ok)
        known = Counter(row.kind for row in self._rows if row.taken_for is None)
        scores = (KindScore(kind, rows[kind], wrong[kind], known[kind]) for kind in sorted(rows))
        return sorted(scores, key=lambda score: -score.wrong)

    def slots(self) -> list[SlotScore]:
        """A value is right if its slot and its text are. Those with most errors come first."""
        wanted, written, right = Counter[str](), Counter[str](), Counter[str]()
        for row in self._rows:
            ours, theirs = (Counter(x[:2] for x in side) for side in (row.written, row.wanted))
            for total, found in ((wanted, theirs), (written, ours), (right, ours & theirs)):
                total.update(slot for slot, _ in found.elements())
        scores = (SlotScore(x, wanted[x], written[x], right[x]) for x in sorted(wanted | written))
        return sorted(scores, key=lambda score: 2 * score.right - score.wanted - score.written)

    def confusions(self) -> dict[str, list[int]]:
        """Each kind of mistake with the rows that have it, the commonest first."""
        found = defaultdict(list)
        for number, row in enumerate(self._rows):
            for mistake in dict.fromkeys(_mistakes(row)):
                found[mistake].append(number)
        return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def _mistakes(row: _Compared) -> Iterator[str]:
    if row.taken_for is not None:  # Its slots are then wrong as a matter of course.
        yield f"{row.kind} taken for {row.taken_for}"
        return
    missing, extra = _lacking(row.wanted, row.written), _lacking(row.written, row.wanted)
    for value in missing:
        slots = [other.slot for other in extra if _overlap(value, other)]
        if value.slot in slots:
            yield f"{_named(value)} begins or ends in the wrong place"
        else:
            yield f"{_named(value)} taken for {slots[0]}" if slots else f"{_named(value)} missed"
    for value in extra:
        if not any(_overlap(value, other) for other in missing):
            yield f"{_named(value)} added"


def _lacking(values: Sequence[Value], among: Sequence[Value]) -> list[Value]:
    return [value for value in values if value[:2] not in (other[:2] for other in among)]


def _overlap(first: Value, second: Value) -> bool:
    return first.start < second.end and second.start < first.end


def _named(value: Value) -> str:
    return value.slot or "a value"
