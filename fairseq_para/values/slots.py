"""A slot's type, learned from its training values, which says what the slot can write.

text     the user's own characters, escaped for their quotes
number   the whole number that the user's words mean
choice   one of a few values
bare     unquoted text, with only the kinds of characters that training had there
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple

import regex
from rapidfuzz.distance import OSA

from fairseq_para.errors import InputError, quoted
from fairseq_para.text.hiding import hidden
from fairseq_para.text.source import Source, Span
from fairseq_para.text.tokens import PLAIN_NUMBER, is_word, letters, normal, split
from fairseq_para.values.places import BLANK, ELSEWHERE, Place

TEXT, NUMBER, CHOICE, BARE = "text", "number", "choice", "bare"
Listed = Mapping[str, Sequence[str]]  # A user's lists of values, each under its slot's name.
MAX_LISTED = 5000  # So many of each list are learned from before training. All are swapped in.
SHARE_LISTED = 0.5  # A long list must not drown out the values that people really typed.
ANY_MARK = "any mark"  # But a square bracket or a line break, for a tree, which is never run.
MAX_CHOICES = 4  # With more values, of which every row says its own, a new one is to be expected.

_MIN_ROWS_OF_FEW_CHOICES = 15
_MIN_ROWS_TO_RECUR = 3  # Two rows may share a value by chance.
_MAX_SHARE_NEW = 0.02  # Of rows with a value of their own, in a slot that takes no new ones.
_MIN_SHARE_SAID = 0.1  # Fewer sources may hold their target's value by chance.
_MAX_SHARE_SLIPS = 0.1  # More rows that alone have their unsaid value convert it, as 1 pm to 13.
_MIN_SHARE_NUMBERS, _MIN_SHARE_QUOTED_NUMBERS = 0.8, 0.95
_LABELS = ("intent", "action")
_MIN_LETTERS_OF_A_STEM, _MIN_LETTERS_FOR_A_TYPO = 4, 5
_EDGES = {"^": "begins with", "$": "ends with"}
_RUN = regex.compile(r"(?P<word>\p{XID_Continue}+)|(?P<space> +)|(?s:(.)\3*)")


class Seen(NamedTuple):
    """A value of a training row."""

    source: Source
    written: str  # As the target has it.
    said: str = ""  # As a copy from the source would have it, if the source has it.
    span: Span = (0, 0)  # Of the source's characters.


@dataclass(frozen=True)
class Slot:
    kind: str
    place: Place
    _: KW_ONLY
    # The values that the model writes itself. If one has words, a source must say one of them.
    written: dict[str, list[str]] = field(default_factory=dict)
    is_pointed: bool = False  # For a choice that is always said as it is, and so is copied.
    characters: list[str] = field(default_factory=list)  # For a bare slot: see `kinds_in`.
    # How targets always spell a copied value: "Overdue" gives "overdue", and "nyc" gives "NYC".
    constants: dict[str, str] = field(default_factory=dict)
    unmended: list[str] = field(default_factory=list)  # See `extents`.
    endings: list[str] = field(default_factory=list)  # Values such as "mamma mia!", mark and all.
    shown: list[str] = field(default_factory=list)  # The `dangers` that its training values had.
    decimals: int | None = None  # The fewest places that a number has, or None for those typed.

    def __post_init__(self) -> None:
        object.__setattr__(self, "place", Place(*self.place))  # A checkpoint holds it as a list.

    @property
    def name(self) -> str:
        name, number, *_ = self.place
        return f"{name or '(no name)'}{f' (value {number + 1})' * (number > 0)}"

    @property
    def is_one_word(self) -> bool:
        return self.kind == BARE and " " not in self.characters

    def choice_in(self, text: str) -> str:
        """Empty unless the text is one of the choices, but for a typo."""
        key = key_of(text)
        alike = [x for x in self.written if _is_typed_for(key, key_of(x))]
        return next((x for x in alike if key_of(x) == key or len(alike) == 1), "")

    def spelling_of(self, value: str) -> str:
        if not self.constants:
            return value
        key = key_of(value)
        return self.constants.get(key, self.constants.get(hidden(key), value)) or key

    def without_training_text(self) -> "Slot":
        """A constant that is spelled as its own key needs no text."""
        constants = {hidden(key): text * (text != key) for key, text in self.constants.items()}
        return replace(self, constants=constants, endings=[*map(hidden, self.endings)])

    def ends_as(self, value: str) -> bool:
        """Whether training had this value with its final mark."""
        return (key := key_of(value)) in self.endings or hidden(key) in self.endings

    def padded(self, number: str) -> str:
        if self.decimals is None:
            return number
        whole, _, fraction = number.partition(".")
        return f"{whole}.{fraction.rstrip('0').ljust(self.decimals, '0')}".removesuffix(".")

    def widened(self, other: "Slot") -> "Slot":
        """It takes the values of both."""
        if self.kind != other.kind:
            return max(self, other, key=lambda slot: (CHOICE, NUMBER, BARE, TEXT).index(slot.kind))
        return replace(
            self,
            written=other.written | self.written,
            characters=sorted({*self.characters, *other.characters}),
            shown=sorted({*self.shown, *other.shown}),
        )

    def stray_part(self, value: str) -> str:
        """For a bare slot: what the value has and no training value had, in words, if anything."""
        steps = (1 if mark in "([{" else -1 for mark in regex.findall(r"[()\[\]{}]", value))
        depths = [*accumulate(steps, initial=0)]
        kinds = kinds_in(value, any(map(_edge_of, self.characters)))
        if ANY_MARK in self.characters:
            kinds = {kind: mark for kind, mark in kinds.items() if mark[0] in "[]\n\r\0"}
        for kind in (kind for kind in kinds if kind not in self.characters):
            return f"{_edge_of(kind) or 'has'} {kinds[kind]!r}"
        return "has a bracket without its partner" if min(depths) < 0 or depths[-1] else ""

    def described(self) -> str:
        shown = ", ".join([*self.written][: MAX_CHOICES + 1]).replace(BLANK, "…")
        shown += ", ..." * (len(self.written) > MAX_CHOICES + 1)
        if self.kind == CHOICE:
            return f"{CHOICE} of {shown}"
        marks = " ".join(x for x in inner_kinds(self) if x not in "a ")
        words = f", {'one word' if self.is_one_word else 'words'}{f' with {marks}' * bool(marks)}"
        return self.kind + words * (self.kind == BARE) + f", or {shown}" * bool(shown)


TREE = Slot(BARE, ELSEWHERE, characters=["a", " ", ANY_MARK])  # For all of a parse tree's words.


def kinds_in(value: str, with_edges: bool = True) -> dict[str, str]:
    """Its kinds of characters, each with an example: words, spaces, and each mark, doubled or not.

    How it begins and ends counts too, since `1e5` is a number where `e15` is a name.
    """
    runs = [*_RUN.finditer(value)]
    kinds = ["a" if x["word"] else " " if x["space"] else "".join(map(normal, x[0])) for x in runs]
    found = {kind: run[0] for kind, run in zip(kinds, runs, strict=True)}
    if with_edges and runs:
        found[f"^{'0' if runs[0]['word'] and not value[0].isidentifier() else kinds[0]}"] = value[0]
        found[f"${kinds[-1]}"] = value[-1]
    return found


def inner_kinds(slot: Slot) -> list[str]:
    """Its kinds of characters, less those that say how a value begins and ends."""
    return [kind for kind in slot.characters if not _edge_of(kind)]


def _edge_of(kind: str) -> str:
    return _EDGES.get(kind[0], "") if len({*kind}) > 1 else ""


def fit_slot(place: Place, seen: Sequence[Seen], is_first: bool) -> Slot | None:
    """None where the target only writes its notation. The first value may be an intent, which a
    model must be free to find in wordings that it never saw."""
    said, unsaid = [x for x in seen if x.said], Counter(x.written for x in seen if not x.said)
    slips = [value for value, count in unsaid.items() if count == 1]
    are_converted = len(slips) > max(_MIN_ROWS_TO_RECUR, _MAX_SHARE_SLIPS * len(seen))
    written = {*unsaid}.difference(() if are_converted else slips)
    # An unquoted word that is never said there is a keyword, and shows nothing of the values.
    known = {x.written for x in said}
    counts = Counter(x.written for x in seen if place.quote or x.written in known)
    numbers = [x for x in said if PLAIN_NUMBER.fullmatch(x.written)]
    takes_new = sum(counts[x.written] == 1 for x in said) > _MAX_SHARE_NEW * counts.total()
    is_intent = bool(place.quote) and place.name.casefold() in _LABELS
    if len(said) <= _MIN_SHARE_SAID * counts.total() and not takes_new:
        if not place.quote:
            return None
        kind, written = CHOICE, {*counts}
    elif _are_read(place, numbers, len(said)):
        others = {x.written for x in said} - {x.written for x in numbers}
        written_out: dict[str, list[str]] = {x: [] for x in sorted(written | others)}
        return Slot(NUMBER, place, written=written_out, decimals=_decimals(numbers))
    elif not takes_new and (
        2 * sum(map(counts.__getitem__, written)) >= counts.total()
        or is_intent
        or (_are_few(said, counts, is_first) and (is_first or place.quote or len(counts) > 1))
    ):
        kind, written = CHOICE, {*counts, *written}
    else:
        kind = BARE if place.is_bare else TEXT
    is_label = kind == CHOICE and (is_intent or (is_first and bool(unsaid or len(counts) == 1)))
    ways = {} if is_label else _ways_of_saying(seen, written, 1 if kind == TEXT else 2)
    copied = [x for x in said if x.written not in written]
    return Slot(
        kind,
        place,
        written={value: ways.get(value, []) for value in sorted(written)},
        is_pointed=kind == CHOICE and bool(place.quote) and not (unsaid or is_label),
        characters=sorted({x for y in copied for x in kinds_in(y.written) if kind == BARE}),
        constants=_constants(copied),
    )


def _are_read(place: Place, numbers: Sequence[Seen], values: int) -> bool:
    """Digits within quotes are text, such as a postcode, unless rows show them being read."""
    if place.is_bare:
        return len(numbers) > _MIN_SHARE_NUMBERS * values
    converted = sum(x.said != x.written for x in numbers)
    return converted > 1 and len(numbers) > _MIN_SHARE_QUOTED_NUMBERS * values


def _decimals(numbers: Sequence[Seen]) -> int | None:
    """Only if rows show `10` becoming `10.00`, or `2.50` becoming `2.5`."""
    are_changed = any(x.said != x.written and PLAIN_NUMBER.fullmatch(x.said) for x in numbers)
    return min(len(x.written.partition(".")[2]) for x in numbers) if are_changed else None


def _are_few(said: Sequence[Seen], counts: Counter[str], is_first: bool) -> bool:
    """Values that always have a capital are names, of which there are always more."""
    least = _MIN_ROWS_TO_RECUR if is_first else _MIN_ROWS_OF_FEW_CHOICES
    are_lower = counts.keys() <= {x.written for x in said if x.said.islower()}
    recur = min(counts.values()) >= _MIN_ROWS_TO_RECUR and counts.total() >= least
    return recur and are_lower and len(counts) <= MAX_CHOICES


def _constants(copied: Sequence[Seen]) -> dict[str, str]:
    counts = Counter(x.written for x in copied)
    are_lower = all(value == value.lower() for value in counts)
    spellings = Counter(key for key, _ in {(key_of(x.said), x.written) for x in copied})
    return {
        key_of(x.said): x.written
        for x in copied
        if spellings[key_of(x.said)] == 1
        if x.said != x.written or (are_lower and counts[x.written] >= _MIN_ROWS_TO_RECUR)
        if all(map(is_word, split(x.written)))  # So it needs no escape.
    }


def key_of(value: str) -> str:
    """The same however the value was typed."""
    return " ".join(map(normal, split(value)))


def _ways_of_saying(seen: Sequence[Seen], values: set[str], least: int) -> dict[str, list[str]]:
    """Each value, with the words that `least` rows have in its stead and no other value's rows do.

    It has none if one of its rows has no such word, or if most rows do not say their value.
    """
    rows = [x for x in seen if x.written in values]
    lacking = [x for x in rows if not where_said([key_of(x.written)], x.source)]
    if 2 * len(lacking) > len(seen):
        return {}
    meanings = defaultdict(set)
    for row in seen:
        for word in row.source:
            meanings[word].add(row.written)
    counts = Counter(word for row in lacking for word in {*row.source})
    ways = {value: [key_of(value)] for value in values}
    for row in lacking:
        own = [x for x in row.source if len(meanings[x]) == 1 and counts[x] >= least]
        if not own:
            ways[row.written] = []
        elif ways[row.written] and {*own}.isdisjoint(ways[row.written]):
            ways[row.written].append(str(max(own, key=counts.__getitem__)))
    return ways


def where_said(ways: Iterable[str], source: Source) -> Span | None:
    """The characters that say one of these, perhaps with a typo or an ending."""
    found = []
    for way in ways:
        size = way.count(" ") + 1
        for start in range(len(source) - size + 1):
            words = " ".join(source[start : start + size]).casefold()
            has_ending = len(way) >= _MIN_LETTERS_OF_A_STEM and words.startswith(way)
            if (has_ending and not way[-1].isdigit()) or _is_typed_for(words, way):
                found.append((words != way, source.characters(start, start + size)))
    return min(found)[1] if found else None


def are_mostly_distinct(values: Counter[Any]) -> bool:
    """Where rows mostly share their values, as with days or ratings, new ones are rare."""
    return 2 * len(values) >= values.total()


def _is_typed_for(typed: str, value: str) -> bool:
    """Another digit or first letter makes another word: `level 3` for `level 1`, or `night`."""
    may_err = len(value) >= _MIN_LETTERS_FOR_A_TYPO and typed[:1] == value[:1]
    return OSA.distance(typed, value) <= (may_err and not any(map(str.isdigit, typed + value)))


def names_like(name: str, names: Iterable[str]) -> set[str]:
    """`SL:CITY` and `city` are one."""
    known = {*names} - {""}
    found = {x for x in known if letters(x) == letters(name)}
    return found or {x for x in known if _last_word(x) == _last_word(name)}


def slots_called(name: str, names: Iterable[str]) -> set[str]:
    """The slots that a user's list of values is for."""
    known = {*names} - {""}
    if not (found := names_like(name, known)):
        raise InputError(
            f"--values names the slot {quoted(name)}, into which no training target copies; "
            f"the slots are: {', '.join(sorted(known)) or 'none'}"
        )
    return found


def _last_word(name: str) -> str:
    return letters("".join([*filter(is_word, split(name))][-1:]))
