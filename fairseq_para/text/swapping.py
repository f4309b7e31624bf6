"""New training rows with other names, so that a model learns where a name stands and not which.

A name is swapped for another of its slot (Jia and Liang 2016). Some are also made longer with other
words and marks, since the names that users type are longer and odder than any sample's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from random import Random

from fairseq_para.text.interface import Tokens
from fairseq_para.text.names import Frame, Name, WordRoles, fill, frame_of, mask, slots_of

_MIN_NAMES = 5  # A slot with fewer takes its values from a fixed list.
_SHARE_LENGTHENED = 0.3
_MAX_ADDED_TOKENS = 4
# Of the added tokens: names' words, the words around names as in "Lord of the Rings", and marks.
_KINDS_OF_ADDED = (0.6, 0.25, 0.15)
_MARKS = "'\"-.,:&/\\()<>"


class NameSwapper:
    def __init__(self, rows: Iterable[tuple[Tokens, Tokens]], roles: WordRoles) -> None:
        self._keywords, only_in_names = roles.keywords, {*roles.only_in_names}
        names: dict[Frame, dict[Name, None]] = defaultdict(dict)
        self._other_words: list[str] = []
        for source, target in rows:
            frame, found = mask(source, target, self._keywords)
            for number, slot in slots_of(frame).items():
                names[slot][found[number]] = None
            self._other_words += [x for x in frame_of(source, found) if isinstance(x, str)]
        self._names = {
            slot: [*found]
            for slot, found in names.items()
            if len(found) >= _MIN_NAMES
            # Words that sources also hold without their being copied are a notation's.
            if 2 * sum(not only_in_names.isdisjoint(name) for name in found) >= len(found)
        }
        self._name_words = [x for found in self._names.values() for name in found for x in name]

    def __len__(self) -> int:
        """The number of slots whose names are swapped."""
        return len(self._names)

    def swap(self, source: Tokens, target: Tokens, chance: Random) -> Callable[[Tokens], list[str]]:
        """A function that gives this row's source, target or paraphrase one other name."""
        frame, names = mask(source, target, self._keywords)
        slots = [(x, slot) for x, slot in slots_of(frame).items() if slot in self._names]
        if not slots:
            return list
        number, slot = chance.choice(slots)
        new = [*names]
        new[number] = chance.choice(self._names[slot])
        if chance.random() < _SHARE_LENGTHENED:
            new[number] = self._lengthened(new[number], chance)
        return lambda tokens: fill(frame_of(tokens, names), new)

    def _lengthened(self, name: Name, chance: Random) -> Name:
        tokens = [chance.choice(self._name_words), *name]
        kinds = self._name_words, self._other_words or self._name_words, _MARKS
        for kind in chance.choices(kinds, _KINDS_OF_ADDED, k=chance.randrange(_MAX_ADDED_TOKENS)):
            token = chance.choice(kind)
            tokens.insert(chance.randrange(token in self._keywords, len(tokens)), token)
        return tuple(tokens)
