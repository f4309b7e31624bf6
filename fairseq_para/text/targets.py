"""A target as copied names and literals, and its text again.

A name has the source's own tokens, in their normal form. When it is printed, it is cut from the
user's string, so it keeps its case and inner spacing, and is then escaped for its place.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from fairseq_para.text.interface import Source, Tokens
from fairseq_para.text.labels import has_labels_in_sources, label_places
from fairseq_para.text.literals import Literal, as_literal
from fairseq_para.text.names import Span, Words, WordUses, locate, longest_matches, name_spans
from fairseq_para.text.quoting import Piece, Quoting, key_places
from fairseq_para.text.spacing import Spacing
from fairseq_para.text.tokens import is_gap, is_number, is_word, normal

_MIN_ROWS_OF_A_CONSTANT = 3  # Two rows may share a name by chance.
_MIN_NAMES_IN_TWO_CASES = 2  # One may be a slip.


@dataclass(frozen=True)
class Notation:
    """What the training rows show of how targets are written."""

    quoting: Quoting = field(default_factory=Quoting)
    spacing: Spacing = field(default_factory=Spacing)
    writes_keys: bool = False  # So a key is never copied, even where a source has that word.
    keywords: list[str] = field(default_factory=list)  # No name begins or ends with one.
    # Names such as "overdue" that recur, always in lower case. "Overdue books" must give that too.
    constants: dict[str, str] = field(default_factory=dict)
    writes_labels: bool = False  # Nor is the first value: see `labels`.

    @classmethod
    def fit(cls, rows: Sequence[tuple[Source, str]], quoting: Quoting) -> "Notation":
        spacing = Spacing.fit(rows)
        originals = ((_pieces_of(spacing(source)), target) for source, target in rows)
        parsed = [(source, [*quoting.parse(source, target)]) for source, target in originals]
        notation = cls(
            quoting,
            spacing,
            writes_keys=_has_fixed_keys(target for _, target in parsed),
            writes_labels=has_labels_in_sources(target for _, target in parsed),
        )
        parsed = [(source, notation._uncopied(target)) for source, target in parsed]
        words = [
            ([x for x in source if not is_gap(x)], [*notation._words_of(target)])
            for source, target in parsed
        ]
        notation = replace(notation, keywords=sorted(WordUses.of(words).mostly_written()))
        printings = defaultdict(list)
        for source, target in parsed:
            for start, end in notation._names(source, target):
                name = [piece.original for piece in target[start:end]]
                printings[" ".join(normal(x) for x in name if not is_gap(x))].append("".join(name))
        return replace(notation, constants=_constants(printings, words))

    def encode(self, source: Source, text: str, folds_case: bool) -> list[str]:
        """A name that would not be printed as it stands here is written out in literals."""
        originals = _pieces_of(self.spacing(source))
        pieces = self._uncopied([*self.quoting.parse(originals, text)])
        names = self._names(originals, pieces)
        names = sorted([*names, *self._missing_names(source, pieces, folds_case)])
        while True:
            tokens, ends = _tokens(pieces, names, folds_case)
            wanted = ("".join(x.written for x in pieces[a:b]) for a, b in pairwise([0, *ends]))
            printed = zip(self.printed(source, tokens), wanted, ends, strict=True)
            if not (wrong := [end for ours, theirs, end in printed if ours != theirs]):
                return tokens
            # Literals are always printed as they stand, so the first wrong token is a name's.
            names = [(a, b) for a, b in names if not any(a < end <= b for end in wrong)]

    def printed(self, source: Source, tokens: Tokens) -> list[str]:
        """The text of each token, with the space before it."""
        source, texts = self.spacing(source), list[str]()
        literals = [*map(as_literal, tokens)]
        copies = _locate(source, ["" if x else y for x, y in zip(literals, tokens, strict=True)])
        quote, touches = "", True
        while (place := len(texts)) < len(tokens):
            literal = literals[place]
            space = "" if touches or (literal and literal.touches_left) else " "
            touches = bool(literal and literal.touches_right)
            if literal:
                texts.append(space + literal.text)
                quote = self.quoting.after(literal.text, quote)
            elif place in copies:
                first, *rest = self._cut(source, copies[place], quote)
                texts += [space + first, *rest]
            else:
                texts.append(space + tokens[place])
        return texts

    def _cut(self, source: Source, span: Span, quote: str) -> list[str]:
        offsets = source.offsets[slice(*span)]
        edges = [offsets[0][0], *(end for _, end in offsets)]
        texts = [source.text[start:end] for start, end in pairwise(edges)]
        if self.quoting.quotes and not quote and is_number(source[slice(*span)]):
            return source[slice(*span)]  # Only a string can hold full-width digits.
        constant = self.constants.get(" ".join(source[slice(*span)]))
        if constant and constant != "".join(texts):
            texts = [constant, *[""] * (len(texts) - 1)]
        return [self.quoting.write(text, quote) for text in texts]

    def _names(self, source: Sequence[str], target: Sequence[Piece]) -> list[Span]:
        return [*name_spans(source, [piece.original for piece in target], self._inside_only)]

    def _missing_names(
        self, source: Source, pieces: Sequence[Piece], folds_case: bool
    ) -> Iterator[Span]:
        """A word that other rows copy has one token, also in a row that must write it."""
        present, written = {*source}, self._written_places(pieces)
        for place, (word, original, _) in enumerate(pieces):
            if original or word in self._inside_only or word in present or not is_word(word):
                continue
            beside = [*pieces[max(0, place - 1) : place], *pieces[place + 1 : place + 2]]
            is_alone = place not in written and not any(is_word(x.written) for x in beside)
            if is_alone and word == normal(word, folds_case):
                yield place, place + 1

    def _written_places(self, target: Sequence[Piece]) -> set[int]:
        keys = key_places(target) if self.writes_keys else set()
        return keys | label_places(target) if self.writes_labels else keys

    def _uncopied(self, target: Sequence[Piece]) -> list[Piece]:
        written = self._written_places(target)
        return [x._replace(original="") if n in written else x for n, x in enumerate(target)]

    def _words_of(self, target: Sequence[Piece]) -> Iterator[str]:
        skipped = self._written_places(target)
        for place, (written, original, quote) in enumerate(target):
            is_text = (
                not is_gap(original or written) and self.quoting.after(written, quote) == quote
            )
            if is_text and place not in skipped:
                yield original or written

    @cached_property
    def _inside_only(self) -> Container[str]:
        return _KeywordsAndGaps(self.keywords)


class _KeywordsAndGaps(frozenset[str]):
    def __contains__(self, piece: object) -> bool:
        return not piece or super().__contains__(piece) or is_gap(piece)


def _constants(
    printings: Mapping[str, Sequence[str]], rows: Iterable[tuple[Words, Words]]
) -> dict[str, str]:
    """Where targets keep the capital of other recurring names, a row must show that it is lost."""
    recurring = {
        x: {*found} for x, found in printings.items() if len(found) >= _MIN_ROWS_OF_A_CONSTANT
    }
    lower = {
        name: min(found)
        for name, found in recurring.items()
        if len(found) == 1 and min(found).islower()
    }
    kept = sum(name in found and name not in lower for name, found in recurring.items())
    if kept < _MIN_NAMES_IN_TWO_CASES:
        return lower
    lowered = {
        x for source, target in rows for x in ({*map(str.lower, source)} - {*source}) & {*target}
    }
    return {name: text for name, text in lower.items() if not lowered.isdisjoint(name.split())}


def _pieces_of(source: Source) -> list[str]:
    """The user's own characters for each token that the model sees, and the gaps between."""
    edges = [edge for offsets in source.offsets for edge in offsets]
    return [source.text[start:end] for start, end in pairwise(edges) if start < end]


def _has_fixed_keys(targets: Iterable[Sequence[Piece]]) -> bool:
    """Not so in `{"apples": 3}` or `WHERE price = 3`, where most keys come from the source."""
    keys = {target[place] for target in targets for place in key_places(target)}
    words = {key.written for key in keys if is_word(key.written)}
    return len(words) < 2 * len(words & {key.written for key in keys if not key.original})


def _tokens(
    pieces: Sequence[Piece], names: Sequence[Span], folds_case: bool
) -> tuple[list[str], list[int]]:
    """The tokens, and for each the number of pieces that it and those before it stand for."""
    name_of = {place: name for name in names for place in range(*name)}
    places = [
        place
        for place, (written, original, _) in enumerate(pieces)
        if not (is_gap(original) if place in name_of else _is_implied(pieces, place))
    ]

    def holds_edge(place: int, other: int) -> bool:
        """Marks say where they touch a word, so that the word has one token wherever it stands."""
        is_mark = not is_word(pieces[place].written)
        is_first_choice = other in name_of or (other < place and is_word(pieces[other].written))
        return 0 <= other < len(pieces) and other in kept and (is_mark or is_first_choice)

    kept, tokens, ends = {*places}, list[str](), list[int]()
    for place in places:
        written, original, _ = pieces[place]
        if place not in name_of:
            edges = holds_edge(place, place - 1), holds_edge(place, place + 1)
            tokens.append(Literal(written, *edges).token())
        else:
            if name_of.get(place - 1, name_of[place]) != name_of[place]:
                tokens.append(Literal("", True, True).token())
                ends.append(place)
            tokens.append(normal(original or written, folds_case))
        ends.append(place + 1)
    return tokens, ends


def _is_implied(pieces: Sequence[Piece], place: int) -> bool:
    """One space stands between any two tokens that do not say otherwise."""
    return pieces[place].written == " " and 0 < place < len(pieces) - 1


def _locate(source: Source, tokens: Tokens) -> dict[int, Span]:
    """For the first token of each copied name, where the source has it."""
    names = [*longest_matches(source, tokens)]
    spans = locate(source, [tokens[start:end] for start, end in names])
    return {start: span for (start, _), span in zip(names, spans, strict=True)}
