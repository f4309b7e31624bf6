"""Says the same as a parsed English sentence in another order, by rules of grammar."""

from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random

from spans import Parts, phrase, without, words_of

from fairseq_para.english.acts import is_request
from fairseq_para.english.scopes import operators
from fairseq_para.english.sentence import Sentence, Word, listed

MOVABLE = listed(
    "after along at before behind beside despite during in near on outside since throughout "
    "under until within"
)
OPENERS = listed("after although as because before if once since though unless when while")
NEEDS_ITS_PLACE = listed("be base believe depend focus have hit live locate look put rely result")
SAYING = listed("say report explain announce write add claim")
INDEFINITE = listed("a an two three four five several some")
EXISTENTIALS = 0.25  # Of the sentences that could take "there is", which nearly any caption can.
BY_NUMBER = {"VBZ": ("is", "are"), "VBP": ("is", "are"), "VBD": ("was", "were")}
NO_PASSIVE = listed("be become cost do fit get go have lack last mean resemble weigh")


class Reordering:
    def __init__(self, corpus: Iterable[Sentence]) -> None:
        """The corpus shows how each verb's participle is spelled."""
        words = (x for sentence in corpus for x in sentence.words if x.lemma not in NO_PASSIVE)
        forms = Counter(
            (x.lemma, x.word)
            for x in words
            if x.tag == "VBN" or (x.tag == "VBD" and x.word.endswith("ed"))
        )
        self._participles = dict(form for form, _ in reversed(forms.most_common()))

    def kinds(self, sentence: Sentence, chance: Random) -> list[list[Parts]]:
        """The outputs of each rule that has any."""
        rules = [_fronted, _put_last, _conceded, _attributed, _swapped, _owned]
        if not (operators(sentence) or is_request(sentence)):  # These would change a scope.
            rules += [self._passive, *[_existential] * (chance.random() < EXISTENTIALS)]
        return [found for rule in rules if (found := [*rule(sentence)])]

    def _passive(self, sentence: Sentence) -> Iterator[Parts]:
        verb, words = sentence.root, words_of(sentence)
        subjects, objects = verb.below("nsubj"), verb.below("dobj")
        if len(subjects) != 1 or len(objects) != 1 or verb.lemma not in self._participles:
            return
        (doer,), (done,), helpers = subjects, objects, verb.below("aux")
        after = words[doer.phrase.stop :]
        if verb.below("conj", "xcomp", "ccomp", "dative", "oprd", "advcl", "prt") or any(
            x.pos == "PRON" or x.text == "," for x in (doer, *after)
        ):
            return
        first, plural = [*helpers, verb][0], done.tag in ("NNS", "NNPS") or bool(done.below("conj"))
        if first.place != doer.phrase.stop or done.phrase.start != verb.place + 1 or helpers[1:]:
            return
        if first.word == "will":
            chain = ["will be"]
        elif first.tag not in BY_NUMBER or (helpers and first.lemma not in ("be", "have")):
            return
        elif first.lemma == "have":
            chain = ["had" if first.tag == "VBD" else ("has", "have")[plural], "been"]
        else:
            chain = [BY_NUMBER[first.tag][plural], *["being"] * bool(helpers)]
        chain += [*words[first.place + 1 : verb.place], self._participles[verb.lemma]]
        start = [*words[: doer.phrase.start], *phrase(sentence, done), *chain]
        agent, rest = ["by", *phrase(sentence, doer)], words[done.phrase.stop :]
        yield [*start, *rest, *agent] if len(rest) <= len(agent) else [*start, *agent, *rest]


def _is_adjunct(part: Word) -> bool:
    if part.role == "advcl":
        return any(x.word in OPENERS for x in part.below("mark", "advmod"))
    is_idiom = part.place == part.head.place + 1 and part.word in ("at", "in", "on")
    is_idiom &= part.head.tag != "VBG"
    is_place = part.role == "prep" and part.word in MOVABLE and len(part.phrase) > 1
    return part.role == "npadvmod" or (
        is_place and not is_idiom and part.head.lemma not in NEEDS_ITS_PLACE
    )


def _fronted(sentence: Sentence) -> Iterator[Parts]:
    root, words = sentence.root, words_of(sentence)
    opening = words[: root.place]
    if root.below("conj", "ccomp") or any(x.text == "," or x.tag[0] == "W" for x in opening):
        return
    for part in root.children:
        is_last = part.place > root.place and part.phrase.stop >= len(words)
        if is_last and _is_adjunct(part) and (part.role == "advcl" or not operators(sentence)):
            yield [*phrase(sentence, part), ",", *without(sentence, part.phrase)]


def _put_last(sentence: Sentence) -> Iterator[Parts]:
    root = sentence.root
    for part in root.children:
        opens = part.phrase.start == 0 and root.below("nsubj", "nsubjpass", "expl")
        if opens and not root.below("conj", "ccomp") and _is_adjunct(part):
            yield [*without(sentence, part.phrase), *phrase(sentence, part)]


def _conceded(sentence: Sentence) -> Iterator[Parts]:
    """ "A, but B" becomes "Although A, B", and "A, so B" becomes "Because A, B"."""
    root, words = sentence.root, words_of(sentence)
    for word in words:
        opener = {"but": "although", "so": "because"}.get(word.word)
        subject = next((x for x in words[word.place :] if x.role.startswith("nsubj")), None)
        is_second = subject and subject.phrase.start == word.place + 1
        is_first = words[0].role in ("det", "poss", "nsubj", "compound") and not is_request(
            sentence
        )
        if opener and word.before.text == "," and is_second and is_first and root.is_verb:
            yield [opener, *words[: word.place], *words[word.place + 1 :]]


def _attributed(sentence: Sentence) -> Iterator[Parts]:
    """ "She said that it rained" becomes "It rained, she said"."""
    root, words = sentence.root, words_of(sentence)
    for said in root.below("ccomp") if root.lemma in SAYING and not root.below("neg") else ():
        if said.phrase.start == root.place + 1 and said.phrase.stop >= len(words):
            report = [x for x in phrase(sentence, said) if x not in said.below("mark")]
            yield [*report, ",", *words[: root.place + 1]]


def _swapped(sentence: Sentence) -> Iterator[Parts]:
    """Two things, or two actions that go on at once, around "and"."""
    words = words_of(sentence)
    for first in words:
        joints, others = first.below("cc"), first.below("conj")
        if [x.word for x in joints] != ["and"] or len(others) != 1 or first.role == "conj":
            continue
        (joint,), (second,) = joints, others
        is_going = first.tag == second.tag == "VBG"
        has_subject = bool(second.below("nsubj"))
        start = first.place if is_going and not has_subject else first.phrase.start
        left, right = words[start : joint.place], phrase(sentence, second)
        if not (left and right):
            continue
        is_alike = first.pos == second.pos and first.pos in ("NOUN", "PROPN", "ADJ")
        is_alike &= len(first.below("det", "nummod")) == len(second.below("det", "nummod"))
        # A modifier of only one side may belong to both.
        is_alike &= (len(left) == len(right) <= 2 and bool(first.below("det"))) or all(
            len(x) == 1 or x[0].role in ("det", "nummod") for x in (left, right)
        )
        is_free = all(x.pos != "PRON" and x.text != "," for x in (*left, *right))
        if (is_going or is_alike) and is_free and second.phrase.start == joint.place + 1:
            yield [*words[:start], *right, joint, *left, *words[second.phrase.stop :]]


def _owned(sentence: Sentence) -> Iterator[Parts]:
    """ "The city's budget" becomes "the budget of the city"."""
    words = words_of(sentence)
    for owner in words:
        thing, owning = owner.head, phrase(sentence, owner)
        is_plain = owner.role == "poss" and owning[-1].tag == "POS" and owning[0].word == "the"
        if is_plain and thing.phrase.stop == thing.place + 1:
            start, owned = words[: owner.phrase.start], words[owner.phrase.stop : thing.place + 1]
            yield [*start, "the", *owned, "of", *owning[:-1], *words[thing.place + 1 :]]


def _existential(sentence: Sentence) -> Iterator[Parts]:
    root, words = sentence.root, words_of(sentence)
    helpers = root.below("aux")
    is_going = root.tag == "VBG" and [x.lemma for x in helpers] == ["be"]
    if is_going and words[0].word in INDEFINITE and not any(x.below("aux") for x in root.children):
        yield ["there", *helpers, *(x for x in words if x not in helpers)]
