"""The speaker, the listener and other people are not taken for each other."""

from collections import defaultdict

from fairseq_para.entailment.checks.flaw import Flaw, difference
from fairseq_para.entailment.checks.sentence import Sentence
from fairseq_para.entailment.english import POSSESSIVES, listed, spellings

PERSONS = spellings(
    """i me my mine myself, we us our ours ourselves, you your yours yourself yourselves,
    he him his himself, she her hers herself, they them their theirs themselves"""
)
_SERVING = listed("tell show give let find get help thank")


def person_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    lost, added = _only_in(source, output), _only_in(output, source)
    # One that only comes or goes is no mistake: "show me flights" is "show flights".
    changed = {*lost, *added}
    # "His daughter" may become "her father", so only a subject tells that he became she.
    is_regendered = changed == {"he", "she"} and changed <= source.vocabulary | output.vocabulary
    if lost and added and (changed & {"i", "we", "you"} or is_regendered):
        return difference("person", "person", lost.values(), added.values())
    ours, theirs = _owners(source), _owners(output)
    for thing, owners in ours.items():
        if thing in theirs and owners.keys().isdisjoint(theirs[thing]):
            return difference("person", "phrase", owners.values(), theirs[thing].values())
    return None


def _only_in(sentence: Sentence, other: Sentence) -> dict[str, str]:
    theirs = {PERSONS.get(word) for word in other.vocabulary}
    return {
        PERSONS[word]: sentence.written(place)
        for place, word in enumerate(sentence.words)
        if word in PERSONS and PERSONS[word] not in theirs and not _is_courtesy(sentence, place)
    }


def _is_courtesy(sentence: Sentence, place: int) -> bool:
    """One way to ask names the listener, "can you", and another the speaker, "tell me"."""
    word, before = sentence.words[place], sentence.word(place - 1)
    if word == "you":
        return (
            before in ("can", "could", "would", "will", "thank")
            or sentence.word(place + 1) == "know"
        )
    if word == "us" and (before == "let" or sentence.written(place).isupper()):
        return True
    return word == "me" and before in _SERVING


def _owners(sentence: Sentence) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for place, word in enumerate(sentence.words):
        if word in POSSESSIVES and word in PERSONS and sentence.is_content(place + 1):
            found[sentence.stems[place + 1]][PERSONS[word]] = sentence.written(place, place + 1)
    return found
