"""Drops one detail from a parsed English sentence, where that says less."""

from collections.abc import Iterator

from reordering import MOVABLE, NEEDS_ITS_PLACE
from spans import Parts, without

from fairseq_para.english.scopes import operators
from fairseq_para.english.sentence import NOUNS, Sentence, Word, listed

NEEDED = listed(
    "actually allegedly almost apparently barely fake few first former hardly high last likely "
    "many more most much nearly next only other own possible possibly potential probably "
    "reportedly same second several such"
)
OPTIONAL = MOVABLE | listed("across by down through with")


def deletions(sentence: Sentence) -> list[list[Parts]]:
    """The outputs for each role that a detail has."""
    ruled = {place for x in operators(sentence) for place in (*x.scope, *(y.place for y in x.own))}
    ruled |= {x.place for x in sentence.words if x.text in "()"}
    by_role: dict[str, list[Parts]] = {}
    for role, places in _details(sentence):
        if ruled.isdisjoint(places) and 2 * len(places) <= len(sentence.words):
            by_role.setdefault(role, []).append([*without(sentence, places)])
    return [*by_role.values()]


def _details(sentence: Sentence) -> Iterator[tuple[str, range]]:
    for word in sentence.words:
        if _is_detail(word) and "-" not in (word.before.text, word.after.text):
            yield word.role, word.phrase
        joint = sentence[word.phrase.start - 1]
        is_subject = any(x.role.startswith("nsubj") for x in word.upward())
        is_listed = word.head.role == "conj" or word.head.head.word == "between"
        if word.role == "conj" and joint.word == "and" and not (is_subject or is_listed):
            yield word.role, range(joint.place, word.phrase.stop)


def _is_detail(word: Word) -> bool:
    head = word.head
    if word.role == "amod":
        is_plain = word.tag == "JJ" and word.text.islower() and word.after.text != ","
        return is_plain and word.word not in NEEDED and head.pos == "NOUN"
    if word.role == "advmod":
        return word.word.endswith("ly") and word.word not in NEEDED and head.pos != "NUM"
    if word.role == "prep":
        is_whole = head.pos in NOUNS or bool(head.below("dobj")) or head.after is not word
        is_whole &= not head.below("conj") or head.is_verb
        return word.word in OPTIONAL and is_whole and head.lemma not in NEEDS_ITS_PLACE
    if word.role in ("relcl", "acl", "appos"):
        is_whole = word.before.text != "(" or word.role == "appos"
        return is_whole and word.tag != "VB" and bool(head.head) and head.role != "attr"
    if word.role == "advcl":
        return any(x.word in ("because", "while", "as", "after") for x in word.below("mark"))
    return word.role == "npadvmod" and head.pos == "VERB"
