"""Drops one detail from an English sentence: a modifier, an aside, or a phrase at either end.

There is no parser. How the corpus uses each word tells where a cut leaves a sentence whole.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

ARTICLES = {"a", "an", "the", "his", "her", "their", "its", "my", "your", "our", "this", "some"}
OPENERS = {"in", "on", "at", "during", "after", "before", "because", "when", "while", "near"}
OPENERS |= {"with", "for", "from", "since", "until", "under", "through", "every", "last", "and"}
_OTHERS = "of to by or but that which who is are was were be been has have had will would can "
_OTHERS += "could should may do does did as than it not so if i you he she we they"
FUNCTION_WORDS = ARTICLES | OPENERS | set(_OTHERS.split())
NEEDED_WORDS = {"only", "hardly", "barely", "nearly", "rarely", "likely", "lot", "few", "most"}
NEEDED_WORDS |= {"same", "other", "more", "least", "best", "first", "last", "next"}
ASIDES = re.compile(r" \([^()]+\)|, (?:which|who|including|such as|an?) [^,]+(?:,|$)")
FEWEST_USES = 3


class Deletions:
    def __init__(self, corpus: Iterable[str]) -> None:
        self.uses, self.ends, self.after_article, self.modifies = (Counter() for _ in range(4))
        for sentence in corpus:
            words = re.findall(r"[\w'-]+", sentence.lower())
            self.uses.update(words)
            self.ends.update(words[-1:])
            for (last, word), following in zip(pairwise(words), [*words[2:], "of"], strict=False):
                if last in ARTICLES:
                    self.after_article[word] += 1
                    self.modifies[word] += following not in FUNCTION_WORDS

    def shortened(self, sentence: str, chance: random.Random) -> str | None:
        body = sentence.rstrip(".?! ")
        words, ending = body.split(), sentence[len(body) :]
        kinds = [[*cut(words)] for cut in (self._ends, self._modifiers, self._openings)]
        kinds.append([ASIDES.sub("", body, count=1).split()] if ASIDES.search(body) else [])
        if not (kinds := [kind for kind in kinds if kind]):
            return None
        return " ".join(chance.choice(chance.choice(kinds))).rstrip(",") + ending

    def _ends(self, words: list[str]) -> Iterator[list[str]]:
        for place in range(max(4, len(words) - 6), len(words) - 1):
            last = words[place - 1].lower().rstrip(",")
            can_end = self.ends[last] >= max(2, 0.15 * self.uses[last])
            is_one_phrase = FUNCTION_WORDS.difference(ARTICLES).isdisjoint(words[place + 1 :])
            if words[place] in OPENERS and can_end and is_one_phrase and "between" not in words:
                yield words[:place]

    def _modifiers(self, words: list[str]) -> Iterator[list[str]]:
        for place in range(1, len(words) - 1):
            last, word, following = words[place - 1 : place + 2]
            if (
                not word.isalpha()
                or not word.islower()
                or word in NEEDED_WORDS
                or word.endswith("est")
            ):
                continue
            if last.lower() in ARTICLES:
                if self._is_modifier(word) and self._is_noun(following.rstrip(",")):
                    yield [*words[: place - 1], _article(last, following), *words[place + 1 :]]
            elif word.endswith("ly") and self.after_article[word] < 0.1 * self.uses[word]:
                yield words[:place] + words[place + 1 :]

    def _openings(self, words: list[str]) -> Iterator[list[str]]:
        comma = next((i for i, word in enumerate(words[1:6], 1) if word.endswith(",")), None)
        if comma and words[0].lower() in OPENERS - {"and", "every"} and len(words) > comma + 4:
            first, *rest = words[comma + 1 :]
            yield [first[0].upper() + first[1:], *rest]

    def _is_modifier(self, word: str) -> bool:
        return self.modifies[word] >= max(FEWEST_USES, 0.8 * self.after_article[word])

    def _is_noun(self, word: str) -> bool:
        heads = self.after_article[word] - self.modifies[word]
        return word not in FUNCTION_WORDS and heads >= max(2, 0.08 * self.uses[word])


def _article(article: str, following: str) -> str:
    if article.lower() not in ("a", "an"):
        return article
    return article[0] + "n" * (following[0] in "aeiou")
