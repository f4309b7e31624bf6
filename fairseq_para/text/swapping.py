"""New training rows with other names, so that a model learns where a name stands and not which.

A name is swapped for another of its slot (Jia and Liang 2016). Some are also made longer with other
words and marks, since the names that users type are longer and odder than any sample's.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from fairseq_para.text.interface import Tokens
from fairseq_para.text.names import Frame, Name, WordRoles, fill, frame_of, mask
from fairseq_para.text.slots import (
    SHARE_LISTED,
    are_mostly_distinct,
    label_of,
    labels_called,
    slots_of_values,
)
from fairseq_para.text.tokens import is_number

_MIN_NAMES = 5  # A slot with fewer takes its values from a fixed list.
_SHARE_LENGTHENED = 0.3
_SHARE_OF_OTHER_SLOTS = 0.5  # One name of a row is always swapped.
# What joins two names into a longer one: nothing, words as in "Lord of the Rings", or a mark.
_JOINTS = (0.45, 0.35, 0.2)
_MAX_JOINING_WORDS = 2
_MARKS = "'\"-.,:&/\\()<>"


@dataclass
class _Slot:
    seen: list[Name]
    is_open: bool
    listed: list[Name] = field(default_factory=list)


class NameSwapper:
    def __init__(
        self,
        rows: Iterable[tuple[Tokens, Tokens]],
        roles: WordRoles,
        values: Mapping[str, Sequence[Name]] | None = None,
    ) -> None:
        """`values` are a user's lists of names, each under the word that tells its slot."""
        self._keywords, only_in_names = roles.keywords, {*roles.only_in_names}
        names: dict[Frame, Counter[Name]] = defaultdict(Counter)
        self._other_words: list[str] = []
        for source, target in rows:
            frame, found = mask(source, target, self._keywords)
            slots = slots_of_values(frame)
            for number, slot in slots.items():
                names[slot][found[number]] += 1
            wording = frame_of(source, [found[number] for number in slots])
            self._other_words += [x for x in wording if isinstance(x, str)]
        self._slots = {
            slot: _Slot([*found], _is_open(found))
            for slot, found in names.items()
            if len(found) >= _MIN_NAMES
            # Words that sources also hold without their being copied are a notation's.
            if 2 * sum(not only_in_names.isdisjoint(name) for name in found) >= len(found)
        }
        open_names = (name for x in self._slots.values() if x.is_open for name in x.seen)
        self._name_words = [word for name in open_names for word in name]
        self._other_words = self._other_words or self._name_words
        for label, listed in (values or {}).items():
            labels = labels_called(label, map(label_of, names))
            for slot in (slot for slot in names if label_of(slot) in labels):
                self._slots.setdefault(slot, _Slot([*names[slot]], False)).listed += listed

    def __len__(self) -> int:
        """The number of slots whose names are swapped."""
        return len(self._slots)

    def swap(self, source: Tokens, target: Tokens, chance: Random) -> Callable[[Tokens], list[str]]:
        """A function that gives this row's source, target or paraphrase other names."""
        frame, names = mask(source, target, self._keywords)
        found = slots_of_values(frame)
        slots = {x: self._slots[slot] for x, slot in found.items() if slot in self._slots}
        if not slots:
            return list
        new, certain = [*names], chance.choice([*slots])
        for number, slot in slots.items():
            if number == certain or chance.random() < _SHARE_OF_OTHER_SLOTS:
                new[number] = self._name_for(slot, chance)
        return lambda tokens: fill(frame_of(tokens, names), new)

    def _name_for(self, slot: _Slot, chance: Random) -> Name:
        if slot.listed and chance.random() < SHARE_LISTED:
            return chance.choice(slot.listed)
        name = chance.choice(slot.seen)
        is_lengthened = slot.is_open and chance.random() < _SHARE_LENGTHENED
        return self._lengthened(name, chance) if is_lengthened else name

    def _lengthened(self, name: Name, chance: Random) -> Name:
        for _ in range(chance.randint(1, 2)):
            words = chance.choices(self._other_words, k=chance.randint(1, _MAX_JOINING_WORDS))
            (joint,) = chance.choices(([], words, [chance.choice(_MARKS)]), _JOINTS)
            name = (chance.choice(self._name_words), *joint, *name)
        return name


def _is_open(names: Counter[Name]) -> bool:
    return are_mostly_distinct(names) and not all(map(is_number, names))
