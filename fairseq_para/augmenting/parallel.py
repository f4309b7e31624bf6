"""New rows of parallel data: the same target, and another wording of its source."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fairseq_para.augmenting.copied_names import CopiedNames
from fairseq_para.augmenting.counts import DUPLICATE, NEW, ORIGIN, dropped, skipped
from fairseq_para.augmenting.rewording import Request, Rewording
from fairseq_para.augmenting.state import SeenRows, key_of
from fairseq_para.datasets.rows import ROWS
from fairseq_para.entailment.relations import EQUIVALENT
from fairseq_para.files.reading import clean
from fairseq_para.files.schema import Changes, Entry
from fairseq_para.text.tokens import letters

NEW_WORDINGS = 2  # With the old one, a group of three, in which each row has a choice of partner.

_EMPTY = "an empty source or target"


@dataclass
class ParallelRows:
    name: str
    per_row: int
    has_header: bool  # Without one, `fit` reads only two fields.
    has_groups: bool = False

    schema = ROWS

    @property
    def added(self) -> tuple[str, ...]:
        return (ORIGIN,) if self.has_header else ()

    def check(self, entry: Entry) -> bytes:
        """Refuses a bad row. Returns the key that its duplicates share."""
        self.has_groups |= bool(entry.fields.get("group", "").strip())
        return _key(self._sides(entry)[0], entry)

    def warnings(self, entry: Entry) -> Iterable[str]:
        return ()

    def changes_to_old(self, entry: Entry) -> Changes:
        """Equal targets make a group by themselves, unless the file names its groups."""
        needs_one = self.has_groups and not entry.fields.get("group", "").strip()
        return {"group": f"line {entry.number}"} if needs_one else {}

    def new_rows(
        self, entries: Sequence[Entry], rewording: Rewording, seen: SeenRows, counts: Counter[str]
    ) -> list[list[Changes]]:
        requests = [*map(self._request, entries)]
        found = rewording(filter(None, requests))
        rows: list[list[Changes]] = [[] for _ in entries]
        for entry, request, made in zip(entries, requests, rows, strict=True):
            if not request:
                counts[skipped(_EMPTY)] += 1
                continue
            texts = found[request].texts
            counts[dropped(found[request].failure)] += self.per_row - len(texts)
            for text in texts:
                # Whatever its target: one wording with two targets would teach a contradiction.
                if not seen.add(_key(text, entry)):
                    counts[dropped(DUPLICATE)] += 1
                    continue
                origin = dict.fromkeys(self.added, entry.number)
                made.append({**self.changes_to_old(entry), "source": text, **origin})
                counts[f"{NEW}: source {EQUIVALENT}"] += 1
        return rows

    def _sides(self, entry: Entry) -> list[str]:
        return [clean(entry.fields[x], f"{self.name}, line {entry.number}") for x in ROWS.required]

    def _request(self, entry: Entry) -> Request | None:
        source, target = self._sides(entry)
        if not (source and target):
            return None
        return Request(source, EQUIVALENT, self.per_row, CopiedNames.of(source, target))


def _key(source: str, entry: Entry) -> bytes:
    return key_of(letters(source), entry.fields.get("domain", "").strip())
