"""A question stays a question of its kind, and a command stays a command.

NLI models have read only statements, so to them a question or a command is one too.
"""

import re
from enum import Enum

from fairseq_para.entailment.checks.flaw import Flaw, shown
from fairseq_para.entailment.checks.sentence import Sentence
from fairseq_para.entailment.english import (
    ASKING,
    AUXILIARIES,
    BE,
    DETERMINERS,
    OBJECTS,
    PREPOSITIONS,
    SUBJECTS,
    listed,
)
from fairseq_para.text.style import opens_question


class Act(Enum):
    QUESTION = "question"
    FAVOUR = "request"  # "Can you book it?" is a question in form and a command in effect.
    COMMAND = "command"
    WISH = "wish"  # "I need a taxi" and "you must go" are statements that can serve as commands.
    STATEMENT = "statement"
    UNCLEAR = "unclear"


_FAVOUR = re.compile(
    r"(?:^|[,.] )(?:please )?(?:(?:can|could|would|will) you|do you mind|are you able"
    r"|(?:is it|would it be) possible for you to"
    r"|(?:can|could|may) (?:i|we) (?:please )?(?:have|get|see|ask)"
    r"|shall we|why do not (?:we|you)|how about)\b"
)
_WISH = re.compile(
    r"\b(?:(?:i|we) (?:\w+ ){0,2}(?:want|need|would like|would love|wish|require|wonder|wondering"
    r"|looking|ask|request|appreciate|curious|interested|recommend|suggest)"
    r"|must|should|ought|(?:have|has|needs?) to|required|necessary|essential|important|advis\w+"
    r"|recommended|requested|prohibited|forbidden|not (?:allowed|permitted)"
    r"|you (?:can|may|are to))\b"
)
_VERBS = listed(
    """add arrange ask avoid be book bring buy call cancel change check choose click close contact
    create delete describe display email enter ensure explain fetch find get give go help identify
    install keep let list locate look make move name open order phone play press provide put read
    remember remind remove reserve restart ring run save schedule search select send set share show
    start stop submit switch take tell text try turn update use wait write"""
)
_INQUIRING = listed(
    """check describe determine display explain find give identify know let list locate look name
    provide search share show specify state tell wonder wondering curious"""
)
_LEADS = listed("first then now just next also always never finally hey ok okay and so simply")
_NOT_VERBS = listed("today tomorrow yesterday tonight once twice half both such quite only even")
_KINDS = {"whom": "who", "whose": "who", "which": "what"}
_HOW_MUCH = "how much"
_HOW = {"come": "why"} | {word: f"how {word}" for word in ("far", "long", "often", "old")}
_YES_OR_NO = "whether"


def request_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    ours, theirs = act_of(source), act_of(output)
    if ours == theirs == Act.QUESTION:
        return _question_flaw(source, output)
    if Act.QUESTION in (ours, theirs):
        other, act = (output, theirs) if ours == Act.QUESTION else (source, ours)
        if _inquires(other, act) and not (act == Act.FAVOUR and _is_turned(source, output)):
            return _question_flaw(source, output, is_direct=False)
        # Keywords such as "flights to Oslo" ask something too.
        is_changed = ours != Act.UNCLEAR or source.text.rstrip().endswith(".")
    else:
        acts = {ours, theirs}
        is_changed = Act.STATEMENT in acts and bool(acts & {Act.COMMAND, Act.FAVOUR})
        is_changed |= ours == Act.COMMAND and theirs == Act.UNCLEAR and _is_told(source, output)
    if not is_changed:
        return None
    old, new = ("statement" if x == Act.UNCLEAR else x.value for x in (ours, theirs))
    opening = shown(output.written(0, min(2, len(output.words) - 1))) if output.words else "nothing"
    return Flaw("request", f"the {old} became a {new}, which opens with {opening}")


def act_of(sentence: Sentence) -> Act:
    line = " ".join(sentence.words)
    if _FAVOUR.search(line):
        return Act.FAVOUR
    text = sentence.text.strip()
    is_asked = "?" in sentence.vocabulary or (opens_question(text) and text[-1] not in ".!")
    if any(_commands(sentence, x) for x in ([0] if is_asked else _clause_starts(sentence))):
        return Act.COMMAND
    if is_asked:
        return Act.QUESTION
    if "please" in sentence.vocabulary and sentence.word(0) not in DETERMINERS:
        return Act.COMMAND
    if _WISH.search(line):
        return Act.WISH
    has_subject = sentence.word(0) in SUBJECTS or sentence.word(0) in DETERMINERS
    return Act.STATEMENT if has_subject else Act.UNCLEAR


def _clause_starts(sentence: Sentence) -> list[int]:
    """A command may follow a condition, but after a subject a comma more often parts a list."""
    has_subject = sentence.word(0) in SUBJECTS or sentence.word(0) in DETERMINERS - {
        "every",
        "each",
    }
    stops = (".", ";", ":") if has_subject else (".", ";", ":", ",")
    starts = [0, *(place + 1 for place, word in enumerate(sentence.words) if word in stops)]
    return [place + (sentence.word(place) in _LEADS) for place in starts]


def _commands(sentence: Sentence, place: int) -> bool:
    word, after = sentence.word(place), sentence.word(place + 1)
    if word in ("please", "kindly") or (word == "do" and after == "not"):
        return sentence.word(place + 2) not in SUBJECTS - {"it"}
    if word in _VERBS:  # Unless it is a noun: "Change is hard", "Text messages are cheap".
        is_subject = sentence.is_content(place + 1) and sentence.word(place + 2) in AUXILIARIES
        return not (after in AUXILIARIES or after in ("of", "-", "'s") or is_subject)
    if not sentence.is_content(place) or sentence.is_number(place) or word in _NOT_VERBS:
        return False
    is_inflected = word.endswith(("ed", "ing", "ly", "day")) or (word[-1] == "s" != word[-2:-1])
    return not is_inflected and (after in DETERMINERS or after in OBJECTS - {"you", "it"})


def _is_told(source: Sentence, output: Sentence) -> bool:
    """Put after a subject and an auxiliary, a command's verb makes a statement."""
    verb = source.stems[source.words[0] == "please" and len(source.words) > 1]
    return any(
        root == verb and output.word(place - 1) in AUXILIARIES
        for place, root in enumerate(output.stems)
    )


def _inquires(sentence: Sentence, act: Act) -> bool:
    """As "tell me who wrote it" does."""
    return act in (Act.FAVOUR, Act.COMMAND, Act.WISH) and bool(sentence.vocabulary & _INQUIRING)


def _is_turned(source: Sentence, output: Sentence) -> bool:
    """As from "Can you find" to "Can I find"."""
    return {source.word(1), output.word(1)} in ({"you", "i"}, {"you", "we"})


def _question_flaw(source: Sentence, output: Sentence, is_direct: bool = True) -> Flaw | None:
    ours, theirs = _kind(source), _kind(output)
    if ours == theirs or (not is_direct and _YES_OR_NO in (ours, theirs)):
        return None
    # "How much time" is "how long".
    if _HOW_MUCH in (ours, theirs) and ours.startswith("how ") and theirs.startswith("how "):
        return None
    # With a word of its own, "what" can ask anything: "what time", "for what reason".
    if _YES_OR_NO not in (ours, theirs):
        for kind, sentence, other in ((ours, source, output), (theirs, output, source)):
            if kind == "what" and sentence.content - other.content:
                return None
    return Flaw("request", f"the question asked {shown(ours)} and now asks {shown(theirs)}")


def _kind(sentence: Sentence) -> str:
    """The word that asks, which a word that opens a relative clause is not."""
    places = [place for place, word in enumerate(sentence.words) if word in ASKING]
    direct = [x for x in places if sentence.word(x + 1) in AUXILIARIES and _opens(sentence, x)]
    for place in direct + places:
        before = {sentence.word(place - 1), sentence.word(place - 2)}
        is_last = sentence.word(place + 1) in ("?", "")
        word = sentence.words[place]
        if word == "how" and sentence.is_content(place + 1):
            return _HOW.get(sentence.word(place + 1), _HOW_MUCH)
        if word == "what" and "like" in sentence.vocabulary and sentence.word(place + 1) in BE:
            return "how"
        if word in ("what", "how") or is_last or before & _INQUIRING or _opens(sentence, place):
            return _KINDS.get(word, word)
    return _YES_OR_NO


def _opens(sentence: Sentence, place: int) -> bool:
    place -= sentence.word(place - 1) in PREPOSITIONS
    return sentence.opens(place) or sentence.word(place - 1) in _LEADS | {","}
