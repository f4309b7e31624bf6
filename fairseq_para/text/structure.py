"""The structure that training targets show, so that a search can write only well-formed ones.

A target is read as nested *groups*, which brackets and quotes open. Reading it gives *facts*: which
mark, word or name follows which two in a group, which words stand under which, and which keys
repeat. An output is well-formed if its groups close and training has shown each of its facts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from fairseq_para.text.literals import as_literal
from fairseq_para.text.tokens import is_word

# What a target is read as, beside its written tokens. No token begins with a space.
NAME, NUMBER, END = " name", " number", " end"

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_AFTER_A_KEY = (":", "=")
_WORD, _ESCAPED = " word", " escaped"
# The share of rows with a fact of their own estimates that of new rows with an unseen fact.
_MAX_SHARE_UNSEEN = 0.05
_MIN_SHARE_NESTED = 0.9

Fact = tuple[str, ...]


class Group(NamedTuple):
    opener: str = ""
    site: str = ""  # For a string: what stands before it, unless it is a key.
    head: str = ""  # The last word before its bracket: "slots" in `"slots": {`.
    is_key: bool = False  # For a string.
    recent: tuple[str, str] = ("", "")  # The kinds of its last two items.
    words: tuple[str, ...] = ()  # All of a string's, or else the last.
    keys: frozenset[tuple[str, ...]] = frozenset()

    def after(self, kind: str) -> "Group":
        return self._replace(recent=(self.recent[1], kind))


State = tuple[Group, ...]  # The groups that are open, with the whole target first.
START: State = (Group(),)
Step = tuple[State, list[Fact]]


@dataclass(frozen=True)
class Structure:
    quotes: list[str] = field(default_factory=list)
    key_sites: list[list[str]] = field(default_factory=list)  # A bracket, and what precedes a key.
    knows_heads: bool = True  # False where new targets often combine words in new ways.
    facts: list[list[str]] = field(default_factory=list)

    @classmethod
    def fit(cls, targets: Iterable[Sequence[str]], quotes: list[str]) -> "Structure | None":
        """None unless the targets have groups, and nearly all close them."""
        found = cls(quotes)
        counts = Counter(map(tuple, targets))
        nested = {target: facts for target in counts if (facts := found._facts_of(target))}
        has_groups = not {*_CLOSERS, *quotes}.isdisjoint(_text(x) for row in nested for x in row)
        if (
            not has_groups
            or sum(map(counts.__getitem__, nested)) < _MIN_SHARE_NESTED * counts.total()
        ):
            return None
        found = replace(found, key_sites=found._key_sites(set().union(*nested.values())))
        rows = [(found._facts_of(target), counts[target]) for target in nested]
        if _share_with_unique_words(rows) > _MAX_SHARE_UNSEEN:
            found = replace(found, knows_heads=False)
            rows = [(found._facts_of(target), counts[target]) for target in nested]
        return replace(found, facts=sorted(map(list, {x for facts, _ in rows for x in facts})))

    def also_allowing(self, targets: Iterable[Sequence[str]]) -> "Structure":
        facts = self._known.union(*map(self._facts_of, {*map(tuple, targets)}))
        return replace(self, facts=sorted(map(list, facts)))

    def advance(self, state: State, items: Iterable[str]) -> State | None:
        """None if a well-formed target cannot go on so."""
        for item in items:
            kind = self._kind(state[-1], _text(item))
            step = self._step(state, item) if _next(state[-1], kind) in self._known else None
            if step is None or not self._known.issuperset(step[1]):
                return None
            state = step[0]
            if self._needs_a_spent_key(state[-1]):
                return None
        return state

    def _needs_a_spent_key(self, group: Group) -> bool:
        """As after a comma, once all keys are written. A search would learn of it too late."""
        if not (group.keys and self._is_at_key(group)):
            return False
        spent = {x[0] for x in group.keys if ("repeats", *x) not in self._known}
        spent -= {x for x in spent if ("begins again", x) in self._known}
        return self._keys_under[group.head if self.knows_heads else ""] <= spent

    @cached_property
    def _keys_under(self) -> dict[str, set[str]]:
        keys = defaultdict(set)
        for _, head, _, is_key, word in (fact for fact in self.facts if fact[0] == "under"):
            if is_key:
                keys[head].add(word)
        return keys

    @cached_property
    def _known(self) -> frozenset[Fact]:
        return frozenset(map(tuple, self.facts))

    def _steps(self, target: Sequence[str]) -> Iterator[Step]:
        state = START
        for item in (*target, END):
            if not (step := self._step(state, item)):
                return
            state = step[0]
            yield step

    def _facts_of(self, target: Sequence[str]) -> set[Fact]:
        """Empty if its groups do not close."""
        steps = [*self._steps(target)]
        return {x for _, facts in steps for x in facts} if len(steps) > len(target) else set()

    def _key_sites(self, facts: Iterable[Fact]) -> list[list[str]]:
        """The places at which a word or a string is always followed by a colon or equals sign."""
        followers = defaultdict(set)
        for _, opener, _, before, kind, following in (x for x in facts if x[0] == "next"):
            if opener not in self.quotes and (kind == _WORD or kind in self.quotes):
                followers[opener, before].add(following)
        return sorted([*site] for site, found in followers.items() if found <= {*_AFTER_A_KEY})

    def _kind(self, group: Group, item: str) -> str:
        if group.recent[1] == "\\" and group.opener in self.quotes and item in ("\\", group.opener):
            return _ESCAPED
        if item in (NAME, NUMBER):
            return NAME
        return _WORD if item != END and is_word(item) else item

    def _step(self, state: State, token: str) -> Step | None:
        outer, group, item = state[:-1], state[-1], _text(token)
        in_string, kind = group.opener in self.quotes, self._kind(group, item)
        facts = [_next(group, kind)]
        if token != item and kind != _WORD:  # A stray space would change a key or a string.
            facts.append(("spaced", group.opener, token))
        if item == NAME and not in_string:  # As after `"count": `, where only a number will do.
            facts.append(("text", group.opener, group.site, *group.recent))
        if kind == _WORD:
            return self._word(state, item, facts)
        if outer and kind == _CLOSERS.get(group.opener, group.opener):
            return self._close(state, facts)
        if not in_string and (kind in _CLOSERS or kind in self.quotes):
            opened = self._opened(group, kind)
            if kind in _CLOSERS and self.knows_heads:
                facts.append(("opens", opened.head, kind))
            return (*state, opened), facts
        if (kind == END and outer) or (not in_string and kind in _CLOSERS.values()):
            return None
        return (*outer, group.after(kind)), facts

    def _is_at_key(self, group: Group) -> bool:
        return [group.opener, group.recent[1]] in self.key_sites

    def _opened(self, parent: Group, opener: str) -> Group:
        if opener in self.quotes:
            is_key = self._is_at_key(parent)
            return Group(opener, "key" if is_key else parent.recent[1], parent.head, is_key)
        return Group(opener, head=parent.words[-1] if parent.words else parent.head)

    def _word(self, state: State, word: str, facts: list[Fact]) -> Step:
        group = state[-1]
        in_string, is_key = group.opener in self.quotes, group.is_key or self._is_at_key(group)
        head = group.head if self.knows_heads else ""
        facts.append(("under", head, group.opener * in_string, "key" * is_key, word))
        words = (*group.words, word) if in_string else (word,)
        if group.is_key and words in state[-2].keys:  # Or a search would learn of it too late.
            facts.append(("begins again", *words))
        group = _with_words(group, words, is_key and not in_string, facts)
        return (*state[:-1], group.after(_WORD)), facts

    def _close(self, state: State, facts: list[Fact]) -> Step:
        *outer, parent, group = state
        if group.opener in self.quotes and group.words:
            parent = _with_words(parent, group.words, group.is_key, facts)
        return (*outer, parent.after(group.opener)), facts


def _text(token: str) -> str:
    return literal.text if (literal := as_literal(token)) else token


def _next(group: Group, kind: str) -> Fact:
    return "next", group.opener, group.site, *group.recent, kind


def _share_with_unique_words(rows: Sequence[tuple[set[Fact], int]]) -> float:
    """`rows` has the facts of each distinct target, and its count."""
    seen: Counter[Fact] = Counter()
    for facts, count in rows:
        seen.update({fact: count for fact in facts if fact[0] == "under"})
    unique = sum(any(seen[fact] == 1 for fact in facts) for facts, _ in rows)
    return unique / sum(count for _, count in rows)


def _with_words(group: Group, words: tuple[str, ...], is_key: bool, facts: list[Fact]) -> Group:
    if is_key and words in group.keys:
        facts.append(("repeats", *words))
    return group._replace(words=words, keys=group.keys | {words} if is_key else group.keys)
