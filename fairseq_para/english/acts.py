"""Whether a sentence states, commands or asks, and what it asks.

NLI models have read only statements, so to them a question or a command is one too.
"""

from functools import lru_cache

from fairseq_para.english.sentence import SUBJECTS, Mark, Sentence, Word, listed
from fairseq_para.english.verbs import times
from fairseq_para.text.style import opens_question

STATEMENT, COMMAND, WHETHER = "statement", "command", "whether"
_ASKED = listed("who what when where why how much far long often old")
_KINDS = {"whom": "who", "whose": "who", "which": "what"}
_INQUIRING = listed(
    "check describe determine display explain find give identify know list look name provide "
    "search share show specify state tell wonder"
)
_RECEIVING = listed("have get see")
_WISHING = listed("want need like love wish wonder look ask request recommend suggest")
_OBLIGING = listed("must should shall ought need require necessary important prohibit forbid")


@lru_cache(2**9)
def act_of(sentence: Sentence) -> Mark:
    """Its senses are all that it can serve as. A heap of keywords has none."""
    root, text, asking = sentence.root, sentence.text, _asking(sentence)
    subject = next((x.word for x in root.below(*SUBJECTS)), "")
    modal = next((x.word for x in root.below("aux") if x.tag == "MD"), "")
    if sentence[0].tag == "MD" and sentence[1].word == "you":
        modal, subject = sentence[0].word, "you"
    # "Tell me who wrote it" can serve as a question.
    inquiry = set() if _INQUIRING.isdisjoint(sentence.forms) else asking or {*_ASKED, WHETHER}
    if ("?" in text or (opens_question(text) and text[-1] not in ".!")) and not _commands(
        sentence[0]
    ):
        is_favour = subject == "you" or (subject in ("i", "we") and root.lemma in _RECEIVING)
        is_favour &= not any(x.tag[:1] == "W" for x in sentence.words[: root.place])
        if is_favour and modal in ("can", "could", "would", "will", "may"):
            return Mark({COMMAND, *inquiry}, "request")
        word = next((x.text for x in sentence.words if asking and x.tag[:1] == "W"), "yes or no")
        return Mark(asking or {WHETHER}, f"question ({word.lower()})")
    if _commands(root) or _commands(sentence[0]) or "please" in sentence.forms:
        return Mark({COMMAND, *inquiry}, COMMAND)
    is_wish = (subject in ("i", "we") and root.lemma in _WISHING) or (subject == "you" and modal)
    if is_wish or _OBLIGING & sentence.forms:
        return Mark({STATEMENT, COMMAND, *inquiry}, STATEMENT)
    return Mark({STATEMENT} if times(root) or modal else set(), STATEMENT)


def is_request(sentence: Sentence) -> bool:
    return bool((senses := act_of(sentence).senses) and STATEMENT not in senses)


def _commands(word: Word) -> bool:
    """The tagger has seen few commands, and takes the verb of "Book a table" for a noun."""
    if word.below(*SUBJECTS) or word.pos == "AUX" or word.before.tag in ("MD", "TO"):
        return False
    takes_object = word.after.word in ("a", "an", "the", "my", "me", "some", "this")
    return word.tag == "VB" or (not word.before and word.tag in ("NN", "NNP") and takes_object)


def _asking(sentence: Sentence) -> set[str]:
    """What its question word can ask. One that opens a relative clause or a condition is none."""
    for word in sentence.words:
        if word.tag[:1] == "W" and word.word != "that":
            if word.clause().role in ("relcl", "advcl") and word.before:
                continue
            kind = _KINDS.get(word.word, word.word)
            if kind == "how" and word.after.pos in ("ADJ", "ADV"):
                return (
                    {word.after.word} if word.after.word in _ASKED - {"much"} else {"much", "long"}
                )
            # With a noun of its own, "what" can ask anything: "what time", "for what reason".
            has_noun = word.role == "det" or word.clause().lemma == "be"
            return {*_ASKED} if kind == "what" and has_noun else {kind}
    return set()
