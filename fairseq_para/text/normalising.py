"""Which differences between two typings of a source a model is spared.

Case and final punctuation are hidden, unless the training rows show that they matter. So are
emoji that no training row has.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import regex

from fairseq_para.text.source import Pairs, Source, Span
from fairseq_para.text.tokens import is_gap, normal, pieces, source_pieces, split

_FINAL_MARK = regex.compile(r"[\p{Terminal_Punctuation}…]+")
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_MIN_CONTRASTS = 2  # One pair of rows that disagree may be a wrong label.
# A mark that other targets have too is their notation's, and is not carried over from a source.
_MAX_SHARE_BY_NOTATION = 0.1


@dataclass(frozen=True)
class Normaliser:
    folds_case: bool = False
    emoji: list[str] | None = None  # Those that training shows. Given these, others are hidden.
    hides_final_marks: bool = False
    shown_endings: list[str] = field(default_factory=list)  # Such as "jr.", in format 3.
    joins_numbers: bool = False
    # What words may have glued to a value, as the Arabic for "to" and the "flug" of "Berlinflug".
    prefixes: list[str] = field(default_factory=list)
    suffixes: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, pairs: Pairs) -> "Normaliser":
        as_typed, folded, unmarked = cls(), cls(folds_case=True), cls(True, hides_final_marks=True)
        endings = [folded._ending(source) for source, _ in pairs]
        marks_matter = _has_contrasts(pairs, folded, unmarked) or _carries_marks(pairs, endings)
        return cls(
            folds_case=not _has_contrasts(pairs, as_typed, folded),
            emoji=sorted({x for source, _ in pairs for x in _EMOJI.findall(source)}),
            hides_final_marks=not marks_matter,
            joins_numbers=True,
        )

    def __call__(self, text: str) -> Source:
        found = [*_tokens_and_offsets(self.pieces(text))]
        if self.emoji is not None and not text.isascii():
            found = [x for x in found if not _EMOJI.match(x[0]) or x[0][0] in self.emoji] or found
        tokens = [normal(token, self.folds_case) for token, _ in found]
        # An opening capital is often a phone's doing, and caps lock marks no word as a value.
        plain = len(tokens) if text.isupper() else 1
        tokens[:plain] = map(str, tokens[:plain])
        if self.hides_final_marks:
            end = _before_final_marks(tokens)
            del tokens[end + ("".join(tokens[end - 1 : end + 1]) in self.shown_endings) :]
        return Source(tokens, text, [offsets for _, offsets in found[: len(tokens)]])

    def pieces(self, text: str) -> list[str]:
        found = source_pieces(text) if self.joins_numbers else pieces(text)
        if not (self.prefixes or self.suffixes):
            return found
        return [x for piece in found for x in self._glued.fullmatch(piece).groups() if x]

    @cached_property
    def _glued(self) -> regex.Pattern:
        longest_first = (sorted(x, key=len, reverse=True) for x in (self.prefixes, self.suffixes))
        before, after = ("|".join(map(regex.escape, x)) for x in longest_first)
        return regex.compile(rf"((?:{before})(?=\w\w))?(.+?)((?<=\w\w)(?:{after}))?", regex.S)

    def _ending(self, text: str) -> tuple[str, str]:
        """The last word, and the mark that follows it, if any."""
        tokens = [*self(text)]
        end = _before_final_marks(tokens)
        return "".join(tokens[end - 1 : end]), "".join(tokens[end : end + 1])


def _tokens_and_offsets(found: Sequence[str]) -> Iterator[tuple[str, Span]]:
    ends = accumulate(map(len, found))
    return ((x, (end - len(x), end)) for x, end in zip(found, ends, strict=True) if not is_gap(x))


def _before_final_marks(tokens: Sequence[str]) -> int:
    end = len(tokens)
    while end > 1 and _FINAL_MARK.fullmatch(tokens[end - 1]):
        end -= 1
    return end


def _has_contrasts(
    pairs: Pairs, finer: Callable[[str], Source], coarser: Callable[[str], Source]
) -> bool:
    """Whether sources that only the `finer` view tells apart mostly have different targets."""
    alike: dict[tuple[str, ...], dict[tuple[str, ...], str]] = defaultdict(dict)
    for source, target in pairs:
        alike[(*coarser(source),)][(*finer(source),)] = target.casefold()
    differ = [len({*targets.values()}) > 1 for targets in alike.values() if len(targets) > 1]
    return sum(differ) >= max(_MIN_CONTRASTS, len(differ) / 2)


def _carries_marks(pairs: Pairs, endings: Sequence[tuple[str, str]]) -> bool:
    """Whether some final mark is mostly in the target too, as in rewriting or a parse tree."""
    written = [{*map(normal, split(target))} for _, target in pairs]
    for mark in {mark for _, mark in endings if mark}:
        rows = Counter(
            (its == mark, mark in x) for (_, its), x in zip(endings, written, strict=True)
        )
        is_carried = rows[True, True] >= max(_MIN_CONTRASTS, rows[True, False])
        others = rows[False, True] + rows[False, False]
        if is_carried and rows[False, True] <= _MAX_SHARE_BY_NOTATION * others:
            return True
    return False
