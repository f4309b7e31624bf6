"""What may, should or must be stays so, and a hedge is neither gained nor lost."""

from collections.abc import Iterator
from typing import NamedTuple

from fairseq_para.entailment.checks.dates import is_day
from fairseq_para.entailment.checks.flaw import Flaw, difference
from fairseq_para.entailment.checks.requests import Act, act_of
from fairseq_para.entailment.checks.sentence import Sentence, details, phrases
from fairseq_para.entailment.english import listed

# Each of these needs a word in the other sentence that shares one of its senses.
_MARKED = phrases(
    {
        "duty": """must, have to, has to, had to, got to, need to, needs to, required to,
            obliged to, obligated to, mandatory, compulsory""",
        "duty future": "shall",
        "advice": "should, ought, supposed to",
        "chance": "might, maybe, perhaps, possibly",
        "chance leave": "may",
        "chance leave ability": "can, could",
        "odds": "probably, likely, unlikely, presumably",
        "rarity": "hardly, scarcely, barely, rarely, seldom",
        "hearsay": "allegedly, reportedly, supposedly",
        "hearsay look": "apparently, seemingly",
        "look": """seem, seems, seemed, appear to, appears to, appeared to, look to be, looks to be,
            looked to be""",
    }
)
# These can be that word, but need none themselves.
_UNMARKED = phrases(
    {
        "duty": """need, needs, needed, require, requires, required, requirement, necessary,
            essential, obligation, duty, imperative, forced, having to, is to, are to, due,
            crucial, vital, make sure, ensure, be sure""",
        "duty leave": "prohibited, forbidden, banned, not allowed, not permitted",
        "advice": """advice, advise, advised, advisable, recommend, recommends, recommended, better,
            best, good idea, important, encouraged, wise, meant to""",
        "advice odds": "expect, expects, expected",
        "advice hearsay look": "suggest, suggests, suggested",
        "future": "will, going to",
        "chance": "possibility, chance, potential, potentially, risk, sometimes",
        "chance ability leave": "possible, impossible, option",
        "ability": """able, unable, ability, capable, incapable, manage, managed, know how,
            knows how, enable, enables, way, ways, available, failed""",
        "leave ability": "allow, allows, allowed, let, lets",
        "leave": "permit, permits, permitted, permission, free to, entitled, welcome to, right to",
        "rarity": "not, almost, little, few, rare, infrequently, occasionally, just, only",
        "odds": "probable, improbable, chances, likelihood, good chance",
        "hearsay": "alleged, reported, reports, said, claim, claims, claimed, according, accused",
        "hearsay look": "appear, appears, appeared, apparent, look, looks, looked, sounds",
    }
)
_FIRST_WORDS = frozenset(phrase.split()[0] for phrase in (*_MARKED, *_UNMARKED))
_PERCEIVING = listed("see seen hear heard found observed feel smell remember understand")
_COURTEOUS = listed("can could may might shall should possibly")


class Modal(NamedTuple):
    senses: frozenset[str]
    text: str
    clause: int
    is_marked: bool


def modality_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    ours, theirs = list(_modals(source)), list(_modals(output))
    if not any(modal.is_marked for modal in ours + theirs):
        return None
    dropped, added = details(source, output, relation)
    lost = [x.text for x in _unmatched(ours, theirs, output) if x.clause not in dropped]
    gained = [x.text for x in _unmatched(theirs, ours, source) if x.clause not in added]
    return difference("modality", "modal or hedge", lost, gained)


def _unmatched(ours: list[Modal], theirs: list[Modal], other: Sentence) -> list[Modal]:
    senses = {sense for modal in theirs for sense in modal.senses}
    if act_of(other) in (Act.COMMAND, Act.FAVOUR) and not any(x.is_marked for x in theirs):
        senses |= {"duty", "advice"}
    return [modal for modal in ours if modal.is_marked and not modal.senses & senses]


def _modals(sentence: Sentence) -> Iterator[Modal]:
    places = [place for place, word in enumerate(sentence.words) if word in _FIRST_WORDS]
    asks = bool(places) and act_of(sentence) in (Act.QUESTION, Act.FAVOUR)
    for place in places:
        marked = sentence.phrase_at(place, _MARKED)
        found = marked or sentence.phrase_at(place, _UNMARKED)
        if not found or _is_noun(sentence, place):
            continue
        word, after = sentence.words[place], sentence.word(place + 1)
        senses = listed(found[0])
        if word in ("may", "can") and after == "not":  # Forbidding, as "must not" is.
            senses |= {"duty"}
        is_idle = asks and word in _COURTEOUS
        is_idle |= word == "need" and sentence.word(place - 1) in ("i", "we")  # A wish.
        if word in ("can", "could"):
            is_idle |= not _PERCEIVING.isdisjoint(sentence.words[place + 1 : place + 4])
        text = sentence.written(place, place + found[1] - 1)
        yield Modal(senses, text, sentence.clauses[place], bool(marked) and not is_idle)


def _is_noun(sentence: Sentence, place: int) -> bool:
    """As in "a can of soup" and "in May"."""
    if sentence.words[place] == "can":
        return sentence.word(place - 1) in ("a", "the") or sentence.word(place + 1) == "of"
    return is_day(sentence, place)
