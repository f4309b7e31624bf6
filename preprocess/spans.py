"""Takes a parsed sentence apart, and writes one from its parts."""

from collections.abc import Container

from fairseq_para.english.sentence import Sentence, Word

Parts = list[Word | str]


def words_of(sentence: Sentence) -> list[Word]:
    """Less the mark that ends it."""
    return sentence.words[: -1 if sentence.text[-1] in ".?!" else None]


def phrase(sentence: Sentence, head: Word) -> list[Word]:
    return words_of(sentence)[head.phrase.start : head.phrase.stop]


def without(sentence: Sentence, places: range) -> list[Word]:
    """The commas that set those places off go too."""
    before, after = sentence[places.start - 1], sentence[places.stop]
    opens, closes = (x.text in (",", "(", ")", ".", "") for x in (before, after))
    gone: Container[Word] = (before, after) if opens and closes else ()
    return [x for x in words_of(sentence) if x.place not in places and x not in gone]


def written(sentence: Sentence, parts: Parts) -> str:
    text, last = "", None
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        word = _spelled(part)
        if word in ("a", "an") and getattr(part, "after", None) is not following:
            word = "a" + "n" * _spelled(following).lower().startswith(tuple("aeiou"))
        is_kept_close = isinstance(part, Word) and part.before is last and last.end == part.start
        text += " " * (not is_kept_close and word not in (",", "'s", "n't", ")")) + word
        last = part
    text = text.strip(" ,").replace(",,", ",")
    return text[:1].upper() + text[1:] + sentence.text[-1] * (sentence.text[-1] in ".?!")


def _spelled(part: Word | str) -> str:
    if isinstance(part, str):
        return part
    is_name = part.pos == "PROPN" or part.text == "I" or not part.text.istitle()
    is_name |= part.pos == "ADJ" and part.text.endswith(("an", "ish", "ese"))
    return part.text if part.before or is_name else part.text.lower()
