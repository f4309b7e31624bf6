"""Each content word that only one sentence has must be explained.

Inflection and derivation explain it, and so does the relation if the word is a detail. The oracle
can vouch for a common word in place of another, but it cannot tell two rare words apart.
"""

from functools import lru_cache
from itertools import groupby

from fairseq_para.english.dates import is_date
from fairseq_para.english.lexicon import FUNCTION_WORDS, is_name, is_rare, opens
from fairseq_para.english.quantities import quantities
from fairseq_para.english.sentence import NOUNS, Sentence, Word
from fairseq_para.entailment.checks.flaw import Flaw, difference

_RARE, _VERY_RARE = 3.4, 2.7  # Just above the frequencies of "aspirin" and "warfarin".
_WORDS_OF_A_PERSON = 2


def name_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    lost, added = _names(source, output), _names(output, source)
    if not (lost and added):  # The tagger takes some opening words for names.
        lost, added = ([run for run in runs if not opens(run[-1])] for runs in (lost, added))
    old = (source.written(run[0], run[-1]) for run in lost)
    new = (output.written(run[0], run[-1]) for run in added)
    # "Mary Jones" may become "Jones", but a part of a longer title names another thing.
    is_cut = any(len(run) > _WORDS_OF_A_PERSON and sum(map(output.has, run)) > 1 for run in lost)
    return difference("name", "name", old, new, "" if is_cut else relation)


def word_flaw(source: Sentence, output: Sentence, relation: str) -> Flaw | None:
    lost, added = _missing(source, output), _missing(output, source)
    # The tagger takes some drugs for verbs or adjectives.
    old, new = (
        [x.text for x in y if is_rare(x, _RARE if x.pos in NOUNS else _VERY_RARE)]
        for y in (lost, added)
    )
    if not (old and new):
        old, new = (
            [x.text for x in y if x.pos in NOUNS and is_rare(x, _VERY_RARE)] for y in (lost, added)
        )
    return difference("word", "rare word", old, new, relation)


@lru_cache(2**2)
def _missing(sentence: Sentence, other: Sentence) -> list[Word]:
    """Less those that other checks read."""
    taken = quantities(sentence)[1]
    words = (x for x in sentence.words if x.is_content or is_name(x))
    unread = (x for x in words if x not in taken and not is_date(x))
    spellings = {form.rstrip(".") for x in other.words for form in (x.word, x.lemma)}

    def is_there(word: Word) -> bool:
        """A stem would take "Louise" for "Louis"."""
        is_exact = is_name(word) and not opens(word)
        return word.word.rstrip(".") in spellings if is_exact else other.has(word)

    return [x for x in unread if not is_there(x)]


def _names(sentence: Sentence, other: Sentence) -> list[list[Word]]:
    """Those of which `other` lacks a word. "Mary Jones" is one name."""
    has_small_words = any(x.word in FUNCTION_WORDS for x in sentence.words[1:])
    if sentence.text.isupper() or (sentence.text.istitle() and has_small_words):
        return []  # Capitals tell nothing in a headline.
    missing, theirs = {*_missing(sentence, other)}, _runs(other)
    acronyms = {_initials(run) for run in theirs}
    return [
        run
        for run in _runs(sentence)
        if _initials(run) not in {x.word.replace(".", "") for x in other.words}
        if any(
            x in missing and x.word.replace(".", "") not in acronyms and not _has_form(other, x)
            for x in run
        )
    ]


def _runs(sentence: Sentence) -> list[list[Word]]:
    words = (x for x in sentence.words if x.word != "of")
    return [[*run] for is_run, run in groupby(words, is_name) if is_run]


def _initials(run: list[Word]) -> str:
    return "".join(x.word[0] for x in run) if len(run) > 1 else " "


def _has_form(other: Sentence, name: Word) -> bool:
    """As "Italy" has in "Italian", and "Doctor" in "Dr."."""
    for word in (x for x in other.words if x.text.istitle()):
        short, long = sorted((name.word, word.word), key=len)
        is_people = {name.pos, word.pos} == {"ADJ", "PROPN"} and long.startswith(short[:-1])
        if is_people or (short.endswith(".") and short[0] == long[0] and short[-2] in long[1:]):
            return True
    return False
