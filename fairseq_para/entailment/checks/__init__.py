"""What rules a paraphrase out before any model is asked: tricks, and near misses that fool NLI.

The word lists are English. In other languages only digits, capitals and word order are checked.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import combinations, pairwise

from rapidfuzz.distance import Levenshtein

from fairseq_para.entailment.checks.flaw import Flaw
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import FORWARD, REVERSE
from fairseq_para.text.tokens import letters

_MARK = re.compile(r"[^\w\s'’-]")
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|[^\W\d_]+(?:['’]t\b)?")
NEGATION = re.compile(
    r"\b(?:no|not|never|none|nobody|nothing|nowhere|neither|cannot|without)\b|n['’]t\b", re.I
)
_SMALL_NUMBERS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen "
_SMALL_NUMBERS += "fifteen sixteen seventeen eighteen nineteen twenty"
_NUMBERS = {word: str(value) for value, word in enumerate(_SMALL_NUMBERS.split(), 2)}
_ROUND_NUMBERS = "thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBERS |= {word: str(10 * tens) for tens, word in enumerate(_ROUND_NUMBERS.split(), 3)}
_NUMBERS |= {word: word for word in ("thousand", "million", "billion")}
_FILLERS = "a an the this that these those some one his her its their my our your s is are was "
_FILLERS += "were be been being has have had do does did will there which who up down out off"
_FILLER_WORDS = frozenset(_FILLERS.split())
_IS = frozenset({"is", "are", "was", "were"})
_CONTRACTED = frozenset({"s", "re"})
_BE = _IS | {"be", "been", "being"}
_SYMMETRIC_WORDS = frozenset({"and", "or", "with"})
_ROLE_WINDOW = 3  # Words on each side of a verb or preposition, fillers aside.
_STEM_LETTERS = 4  # "chases" and "chased" are one verb.
_LOOK_ALIKE = 0.75  # As alike as "Mark" and "Mary".
_MAX_REPEATED_WORDS = 4  # Longer loops show as repeated trigrams.
_MAX_ADDED_REPEATS = 1  # One trigram can recur by chance.
_MAX_ADDED_MARKS = 2  # The commas around a clause.
_FEWEST_WORDS = 3  # Fewer seldom make a sentence.
_MAX_GROWTH, _MAX_ADDED_WORDS = 2, 8  # Room for a clause, even after a short source.


def overlap(first: str, second: str) -> float:
    """The share of two texts' distinct words that both have."""
    ours, theirs = set(words(first)), set(words(second))
    return len(ours & theirs) / max(1, len(ours | theirs))


def is_unchanged(source: str, output: str) -> bool:
    """True if they have the same letters and digits, ignoring case."""
    return letters(source) == letters(output)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def failed_check(pair: Pair) -> str | None:
    """The name of the first check that the pair fails, if any."""
    return next((name for name, fails in _CHECKS.items() if fails(pair)), None)


def _is_degenerate(pair: Pair) -> bool:
    source, output = words(pair.source), words(pair.target)
    return (
        pair.target.count("<unk>") > pair.source.count("<unk>")
        or len(output) < min(_FEWEST_WORDS, len(source) - 1)
        or len(output) > _MAX_GROWTH * len(source) + _MAX_ADDED_WORDS
        or len(_MARK.findall(pair.target)) > len(_MARK.findall(pair.source)) + _MAX_ADDED_MARKS
        or bool(_stutters(output) - _stutters(source))
        or _repeated_trigrams(output) > _repeated_trigrams(source) + _MAX_ADDED_REPEATS
    )


def _stutters(sentence: Sequence[str]) -> set[tuple[str, ...]]:
    """Runs of words that are said twice in a row."""
    return {
        tuple(sentence[start : start + size])
        for size in range(1, _MAX_REPEATED_WORDS + 1)
        for start in range(len(sentence) - 2 * size + 1)
        if sentence[start : start + size] == sentence[start + size : start + 2 * size]
    }


def _repeated_trigrams(sentence: Sequence[str]) -> int:
    trigrams = Counter(zip(sentence, sentence[1:], sentence[2:], strict=False))
    return trigrams.total() - len(trigrams)


def _is_fragment(pair: Pair) -> bool:
    """NLI models find "a dog running" equivalent to "a dog is running", so it would pay to cut."""
    source, output = words(pair.source), words(pair.target)
    participles = {word for last, word in pairwise(source) if last in _IS and word.endswith("ing")}
    return not participles.isdisjoint(output) and (_IS | _CONTRACTED).isdisjoint(output)


def _changes_marks(pair: Pair) -> bool:
    """NLI models take no notice of a question that becomes a statement, or of an open quote."""
    source, output = pair.source, pair.target
    if source.endswith(("?", "!")) and (
        output[-1] != source[-1] or output.count(source[-1]) > source.count(source[-1])
    ):
        return True
    return '"' in source and output.count('"') % 2 > source.count('"') % 2


def _changes_negation(pair: Pair) -> bool:
    return bool(NEGATION.search(pair.source)) != bool(NEGATION.search(pair.target))


def _changes_numbers(pair: Pair) -> bool:
    source, output = words(pair.source), words(pair.target)
    return _is_forbidden(
        pair.relation, _numbers_only_in(source, output), _numbers_only_in(output, source)
    )


def _numbers_only_in(first: Sequence[str], second: Sequence[str]) -> set[str]:
    """The word "one" can stand for a 1, but alone it more often means "a" than counts anything."""
    numbers = {_value(word) for word in first if word in _NUMBERS or word[-1].isdigit()}
    return numbers - {"1" if word == "one" else _value(word) for word in second}


def _value(word: str) -> str:
    return _NUMBERS.get(word, word.replace(",", ""))


def _changes_names(pair: Pair) -> bool:
    lost = _names(pair.source).difference(words(pair.target))
    added = _names(pair.target).difference(words(pair.source))
    return _is_forbidden(pair.relation, lost, added) or _respells_opening(pair)


def _respells_opening(pair: Pair) -> bool:
    """A first word may be a name too, and NLI models take look-alike names for the same."""
    source, output = words(pair.source), words(pair.target)
    if not (source and output) or source[0] in output or source[0] in _FILLER_WORDS:
        return False
    return SequenceMatcher(None, source[0], output[0]).ratio() >= _LOOK_ALIKE


def _names(text: str) -> set[str]:
    """Capitalised words, but for the first, whose capital tells nothing."""
    return {w.casefold() for w in _WORD.findall(text)[1:] if w[0].isupper() and len(w) > 1}


def _is_forbidden(relation: str, lost: set[str], added: set[str]) -> bool:
    return bool((lost and relation != FORWARD) or (added and relation != REVERSE))


def _swaps_roles(pair: Pair) -> bool:
    """Two words have changed sides of a third, or kept their sides while its voice changed."""
    source, output = _roles(pair.source), _roles(pair.target)
    return any((b, link, a) in output and (a, link, b) not in output for a, link, b in source)


def _roles(text: str) -> set[tuple[str, str, str]]:
    """Stems (a, link, b), where a stands before the link and b after it in the active voice."""
    kept = [
        (last, word) for last, word in pairwise(["", *words(text)]) if word not in _FILLER_WORDS
    ]
    stems = [word[:_STEM_LETTERS] for _, word in kept]
    roles = set()
    for place, link in enumerate(stems):
        if link in _SYMMETRIC_WORDS or link == "by":
            continue
        before, after = stems[max(0, place - _ROLE_WINDOW) : place], stems[place + 1 :]
        last, word = kept[place]
        if after[:1] == ["by"] and (word.endswith("ed") or (last in _BE and word[-3:] != "ing")):
            before, after = after[1 : 1 + _ROLE_WINDOW], before
        roles |= {(a, link, b) for a in before for b in after[:_ROLE_WINDOW]}
    return {role for role in roles if all(a != b for a, b in combinations(role, 2))}


_CHECKS: dict[str, Callable[[Pair], bool]] = {
    "empty": lambda pair: not letters(pair.target),
    "unchanged": lambda pair: is_unchanged(pair.source, pair.target),
    "degenerate": _is_degenerate,
    "fragment": _is_fragment,
    "marks": _changes_marks,
    "negation": _changes_negation,
    "number": _changes_numbers,
    "name": _changes_names,
    "roles": _swaps_roles,
}


def change(source: str, output: str) -> float:
    """Word edit distance over the longer length."""
    return Levenshtein.normalized_distance(words(source), words(output))


def _first(pair: Pair, *names: str) -> Flaw | None:
    return next((Flaw(x, f"it fails the {x} check") for x in names if _CHECKS[x](pair)), None)


def protected_flaw(pair: Pair, keep: Sequence[re.Pattern[str]] = ()) -> Flaw | None:
    return _first(pair, "number", "name")


def meaning_flaw(pair: Pair, keep: Sequence[re.Pattern[str]] = ()) -> Flaw | None:
    return _first(pair, "empty", "fragment", "marks", "negation", "number", "name", "roles")


def wording_flaw(pair: Pair, min_change: float = 0) -> Flaw | None:
    flaw = _first(pair, "empty", "unchanged", "degenerate")
    if not flaw and pair.relation == "equivalent" and change(*pair[:2]) < min_change:
        return Flaw("change", "too few words changed")
    return flaw
