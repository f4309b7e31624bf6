"""The structure that training targets show, so that a search can write only well-formed ones.

A target is read as nested *groups*, which brackets and quotes open. Reading it gives *facts*: which
mark, word or value follows which two in a group, which words stand under or after which, which
keys go with which intent, and which keys repeat. An output is well-formed if its groups close and
training has shown each of its facts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from fairseq_para.text.literals import as_literal
from fairseq_para.text.tokens import is_word

# What a target is read as, beside its written tokens. No token begins with a space, and
# checkpoints hold these.
VALUE, END = " name", " end"

CLOSERS = {"(": ")", "[": "]", "{": "}"}
_AFTER_A_KEY = (":", "=")
_WORD, _ESCAPED = " word", " escaped"
# The share of rows with a fact of their own estimates that of new rows with an unseen fact.
# Above these shares, a kind of fact is not kept to. The last two forbid more, and must be surer.
_MAX_SHARE_UNSEEN = {"under": 0.05, "after": 0.01, "with": 0.01}
_MIN_SHARE_NESTED = 0.9

Fact = tuple[str, ...]


class Group(NamedTuple):
    opener: str = ""
    site: str = ""  # For a string: what stands before it, unless it is a key.
    head: str = ""  # The last word before its bracket: "slots" in `"slots": {`.
    topic: str = ""  # The first word of its first value, or of an outer group's: an intent.
    is_key: bool = False  # For a string.
    recent: tuple[str, str] = ("", "")  # The kinds of its last two items.
    words: tuple[str, ...] = ()  # All of a string's, or else the last.
    keys: frozenset[tuple[str, ...]] = frozenset()

    def after(self, kind: str) -> "Group":
        return self._replace(recent=(self.recent[1], kind))


State = tuple[Group, ...]  # The groups that are open, with the whole target first.
START: State = (Group(),)
Step = tuple[State, list[Fact]]


def without_keys(state: State) -> State:
    """It allows all that `state` does. Once a group has its topic, its keys only forbid things."""
    return tuple(x._replace(keys=frozenset()) if x.topic and x.keys else x for x in state)


@dataclass(frozen=True)
class Structure:
    quotes: list[str] = field(default_factory=list)
    key_sites: list[list[str]] = field(default_factory=list)  # A bracket, and what precedes a key.
    loose: list[str] = field(default_factory=list)  # Kinds of facts that new targets often break.
    facts: list[list[str]] = field(default_factory=list)

    @classmethod
    def fit(cls, targets: Iterable[Sequence[str]], quotes: list[str]) -> "Structure | None":
        """None unless nearly all of the targets close their groups."""
        found = cls(quotes)
        counts = Counter(map(tuple, targets))
        nested = {target: facts for target in counts if (facts := found._facts_of(target))}
        if sum(map(counts.__getitem__, nested)) < _MIN_SHARE_NESTED * counts.total():
            return None
        found = replace(found, key_sites=found._key_sites(set().union(*nested.values())))
        rows = [(found._facts_of(target), counts[target]) for target in nested]
        loose = [x for x, most in _MAX_SHARE_UNSEEN.items() if _share_unique(x, rows) > most]
        return replace(found, loose=loose)._knowing(x for facts, _ in rows for x in facts)

    def also_allowing(self, targets: Iterable[Sequence[str]]) -> "Structure":
        return self._knowing(self._known.union(*map(self._facts_of, {*map(tuple, targets)})))

    def _knowing(self, facts: Iterable[Fact]) -> "Structure":
        return replace(self, facts=sorted(list(x) for x in {*facts} if x[0] not in self.loose))

    def _allows(self, facts: Iterable[Fact]) -> bool:
        return all(fact in self._known or fact[0] in self.loose for fact in facts)

    def advance(self, state: State, items: Iterable[str]) -> State | None:
        """None if a well-formed target cannot go on so."""
        for item in items:
            kind = self._kind(state[-1], _text(item))
            step = self._step(state, item) if _next(state[-1], kind) in self._known else None
            if step is None or not self._allows(step[1]):
                return None
            state = step[0]
            if self._needs_a_spent_key(state[-1]):
                return None
        return state

    def _needs_a_spent_key(self, group: Group) -> bool:
        """As after a comma, once all keys are written. A search would learn of it too late."""
        if not (group.keys and (group.opener, group.recent[1]) in self._sites_that_need_a_word):
            return False
        spent = {x[0] for x in group.keys if ("repeats", *x) not in self._known}
        spent -= {x for x in spent if ("begins again", x) in self._known}
        return not any(self._allows(_key_facts(group, x)) for x in self._key_words - spent)

    @cached_property
    def _sites_that_need_a_word(self) -> set[tuple[str, ...]]:
        """The key sites, less those at which a mark, a value or a key such as ">" may come next."""
        follows = [fact[1:] for fact in self.facts if fact[0] == "next"]
        has_wordless_keys = any(
            site == "key" and kind == opener and _WORD not in recent
            for opener, site, *recent, kind in follows
        )
        keys = [_WORD, *([] if has_wordless_keys else self.quotes)]
        others = {(opener, last) for opener, _, _, last, kind in follows if kind not in keys}
        return {*map(tuple, self.key_sites)} - others

    @cached_property
    def _key_words(self) -> set[str]:
        return {fact[-1] for fact in self.facts if fact[0] == "word" and fact[-2]}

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
        return _WORD if item not in (VALUE, END) and is_word(item) else item

    def _step(self, state: State, token: str) -> Step | None:
        outer, group, item = state[:-1], state[-1], _text(token)
        in_string, kind = group.opener in self.quotes, self._kind(group, item)
        facts = [_next(group, kind)]
        if token != item and kind != _WORD:  # A stray space would change a key or a string.
            facts.append(("spaced", group.opener, token))
        if kind == _WORD:
            return self._word(state, item, facts)
        if outer and kind == CLOSERS.get(group.opener, group.opener):
            return self._close(state, facts)
        if not in_string and (kind in CLOSERS or kind in self.quotes):
            opened = self._opened(group, kind)
            if kind in CLOSERS and "under" not in self.loose:
                facts.append(("opens", opened.head, kind))
            return (*state, opened), facts
        if (kind == END and outer) or (not in_string and kind in CLOSERS.values()):
            return None
        return (*outer, group.after(kind)), facts

    def _is_at_key(self, group: Group) -> bool:
        return [group.opener, group.recent[1]] in self.key_sites

    def _opened(self, parent: Group, opener: str) -> Group:
        if opener in self.quotes:
            is_key = self._is_at_key(parent)
            site = "key" if is_key else parent.recent[1]
            return Group(opener, site, parent.head, parent.topic, is_key)
        return Group(opener, "", parent.words[-1] if parent.words else parent.head, parent.topic)

    def _word(self, state: State, word: str, facts: list[Fact]) -> Step:
        group = state[-1]
        in_string, is_key = group.opener in self.quotes, group.is_key or self._is_at_key(group)
        facts.append(("word", group.opener * in_string, "key" * is_key, word))
        facts += _key_facts(group, word) if is_key else [("under", group.head, "", word)]
        if in_string and not is_key:  # A value's first word comes after its key.
            facts.append(("after", *(group.words or state[-2].words)[-1:], word))
        elif group.recent[1] == _WORD or (group.recent[1] in _AFTER_A_KEY and not is_key):
            facts.append(("after", *group.words[-1:], word))
        words = (*group.words, word) if in_string else (word,)
        if group.is_key and words in state[-2].keys:  # Or a search would learn of it too late.
            facts.append(("begins again", *words))
        group = _with_words(group, words, is_key and not in_string, facts)
        return (*state[:-1], group.after(_WORD)), facts

    def _close(self, state: State, facts: list[Fact]) -> Step:
        *outer, parent, group = state
        if group.opener in self.quotes and group.words:
            parent = _with_words(parent, group.words, group.is_key, facts)
            if not (group.is_key or parent.topic) and len(parent.keys) == 1:
                parent = parent._replace(topic=group.words[0])
        return (*outer, parent.after(group.opener)), facts


def _text(token: str) -> str:
    return literal.text if (literal := as_literal(token)) else token


def _next(group: Group, kind: str) -> Fact:
    return "next", group.opener, group.site, *group.recent, kind


def _key_facts(group: Group, word: str) -> list[Fact]:
    return [("under", group.head, "key", word), ("with", group.topic, word)]


def _share_unique(kind: str, rows: Sequence[tuple[set[Fact], int]]) -> float:
    """`rows` has the facts of each distinct target, and its count."""
    seen: Counter[Fact] = Counter()
    for facts, count in rows:
        seen.update({fact: count for fact in facts if fact[0] == kind})
    unique = sum(any(seen[fact] == 1 for fact in facts) for facts, _ in rows)
    return unique / sum(count for _, count in rows)


def _with_words(group: Group, words: tuple[str, ...], is_key: bool, facts: list[Fact]) -> Group:
    if is_key and words in group.keys:
        facts.append(("repeats", *words))
    return group._replace(words=words, keys=group.keys | {words} if is_key else group.keys)
