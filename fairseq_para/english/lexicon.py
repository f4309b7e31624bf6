"""Names, rare words, pronouns and the other words that can be read one at a time."""

from collections.abc import Iterator

from fairseq_para.english.sentence import Mark, Phrases, Sentence, Word, listed

# For words that have no sentence around them, such as a slot's value or a unit.
FUNCTION_WORDS = listed(
    """a an the my your his her its our their this that these those some any each every all another
    am is are was were be been has have had do does did can could may might must shall should will
    would i you he she we they it there me him us them who what which when where why how about
    above across after against along around as at before behind below between by during for from in
    inside into like near of off on onto out outside over per since than through to under until up
    via with within without and or but nor because if so no not both then here also very please"""
)
_EVERYDAY = 5  # A frequency that few names reach.
PERSONS = Phrases(
    i="i, me, my, mine, myself",
    we="we, us, our, ours, ourselves",
    you="you, your, yours, yourself",
    he="he, him, his, himself",
    she="she, her, hers, herself",
    they="they, them, their, theirs, themselves",
)
_EXTREMES = listed("top maximum minimum peak record first last final favourite majority mostly")
_EXTREMES |= listed("mainly main current newest other ever never")


def frequency(word: str) -> float:
    """The logarithm of its uses in a billion words of English."""
    from wordfreq import zipf_frequency

    return zipf_frequency(word, "en")


def is_rare(word: Word, limit: float) -> bool:
    return word.text.isalpha() and max(frequency(word.word), frequency(word.lemma)) < limit


def is_name(word: Word) -> bool:
    """By its capitals or digits. Any word may open a sentence with a capital."""
    if not word.text[0].isalpha() or word.word in ("i", "ok", "am", "pm", "a.m.", "p.m."):
        return False
    if any(x.isupper() or x.isdigit() for x in word.text[1:]):
        return True
    # The tagger takes the verb of "Book Oslo" for a name.
    may_open = word.pos == "PROPN" and frequency(word.word) < _EVERYDAY
    return word.text[0].isupper() and word.word != "no" and (may_open or not opens(word))


def opens(word: Word) -> bool:
    return not word.before or (word.before.pos == "PUNCT" and word.before.text != ",")


def persons(sentence: Sentence) -> Iterator[Mark]:
    for word in sentence.words:
        if word.pos == "PRON" and (senses := PERSONS.at(word)[0]) and word.before.word != "let":
            yield Mark(senses, word.text)


def superlatives(sentence: Sentence) -> Iterator[Mark]:
    for word in sentence.words:
        is_bound = "at" in (word.before.word, word.before.before.word)  # As in "at the latest".
        is_superlative = word.tag in ("JJS", "RBS") and not is_bound
        if is_superlative or word.word in _EXTREMES:
            yield Mark({"extreme"}, word.text * is_superlative, is_superlative)


def focus(sentence: Sentence) -> tuple[Word, list[Word]] | None:
    """Its "only", and the words that that may single out."""
    for word in sentence.words:
        if word.word in ("only", "solely", "exclusively") and word.role == "advmod":
            if word.before.word == "not" or word.after.pos == "NUM":
                continue
            head = word.head if word.after.pos not in ("ADP", "SCONJ") else word.after.head
            after = [x for x in sentence.content if x.place in head.phrase and x.place > word.place]
            return word, after or [x for x in sentence.content if x.place < word.place][-2:]
    return None
