"""The time and the modality of a clause."""

from collections.abc import Iterator

from fairseq_para.english.sentence import SUBJECTS, Mark, Phrases, Sentence, Word, listed

# Each of these needs a word in the other sentence that shares one of its senses.
_MODALS = Phrases(
    duty="must, shall, have to, need to, require to, oblige to, mandatory, compulsory",
    advice="should, ought, suppose to",
    chance="might, maybe, perhaps, possibly",
    chance_leave="may",
    chance_leave_ability="can, could",
    odds="probably, likely, unlikely, presumably, expect, anticipate, predict",
    rarity="hardly, scarcely, barely, rarely, seldom",
    hearsay="allegedly, reportedly, supposedly",
    hearsay_look="apparently, seemingly",
    look="seem, appear to",
    unreal="former, fake, counterfeit",
)
# These can be that word, but need none themselves.
_STAND_INS = Phrases(
    duty="need, require, necessary, essential, obligation, duty, be to, due, sure, ensure",
    duty_leave="prohibit, forbid, ban, not allowed, not permitted",
    advice="advice, advise, advisable, recommend, better, best, good idea, important",
    advice_odds_hearsay_look="expect, suggest, forecast, think, believe",
    chance="possibility, chance, potential, potentially, risk, sometimes",
    chance_ability_leave="possible, impossible, option, allow, let",
    ability="able, unable, ability, capable, manage, know how, enable, way, available, fail",
    leave="permit, permission, free to, entitle, entitled, welcome to, right to",
    rarity="not, almost, little, few, rare, infrequently, occasionally, just, only",
    odds="probable, improbable, chances, likelihood, good chance",
    hearsay="allege, alleged, report, say, claim, accord, accuse",
    unreal="once, previous, ex, use to, formerly, false, forge",
    hearsay_look="appear, apparent, look, sound",
)
_ALSO_NOUNS = listed("can may might must will")
_PERCEIVING = listed("see hear find observe feel smell remember understand")


def modals(sentence: Sentence, is_request: bool) -> Iterator[Mark]:
    """In a request, "can" and "should" are only manners."""
    for word in sentence.words:
        if word.lemma in _ALSO_NOUNS and word.tag != "MD":
            continue
        senses, last = _MODALS.at(word)
        is_idle = word.tag == "MD" and word.word != "must" and is_request
        is_idle |= word.word in _ALSO_NOUNS and not is_modal(word)
        is_idle |= word.word in ("can", "could") and word.head.lemma in _PERCEIVING
        is_idle |= word.word in ("need", "shall") and word.before.word in ("i", "we")  # No duty.
        is_idle |= word.word == "should" and not word.before  # A condition.
        if word.word in ("may", "can") and word.after.word == "not":  # As "must not" forbids.
            senses |= {"duty"}
        if senses:
            text = "" if is_idle else sentence.written(word, last)
            yield Mark(senses, text, hosts=sentence.side_clause(word))
        yield Mark(_STAND_INS.at(word)[0], "", is_firm=False)


def is_modal(word: Word) -> bool:
    """The tagger takes some nouns for one, and the parser then finds it no verb."""
    has_verb = word.head.tag == "VB" or len(word.head.below("aux", "auxpass")) > 1
    return word.tag == "MD" and word.role == "aux" and has_verb


def times(verb: Word) -> frozenset[str]:
    """What a clause's tense can mean. Empty if it has none, as a command or a participle."""
    chain = [x for x in verb.below("aux", "auxpass") if x.tag != "TO"] + [verb]
    first = chain[0]
    if (first.word in ("will", "shall") and is_modal(first)) or (
        verb.word == "going" and verb.below("xcomp")
    ):
        return listed("future")
    if (verb.tag, verb.role, verb.head.role) == ("VBN", "acl", "ROOT") and not verb.head.is_verb:
        return listed("past")  # The parser takes "A tram passed by" for a noun phrase.
    if first.tag not in ("VBD", "VBP", "VBZ") or not verb.below(*SUBJECTS):
        return frozenset()
    if first.lemma == "have" and first is not verb:
        lasting = "state going" if verb.tag == "VBG" and "being" not in chain[-2].word else "state"
        return listed("past" if first.tag == "VBD" else f"past {lasting}")
    if first.tag == "VBD":
        return listed("past" if first.word != first.lemma else "past state going")  # As "put".
    is_going = any(x.tag == "VBG" for x in chain)
    is_planned = verb.below("npadvmod", *["advcl", "prep"] * (verb.lemma != "be"))
    return listed(f"going {'state' * (not is_going)} {'future' * bool(is_planned)}")


def is_timeless(verb: Word) -> bool:
    """In the simple present or with a modal, as a rule or a general truth is."""
    found = times(verb)
    return any(map(is_modal, verb.children)) or ("state" in found and "past" not in found)
