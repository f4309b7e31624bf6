"""The codec of an LSTM paraphraser."""

from hypothesis import given
from hypothesis import strategies as st

from fairseq_para.codec.sentences import JOINER, SentenceCodec, count_tokens
from fairseq_para.text.source import Source


def tokenise(text, words):
    return SentenceCodec([*words]).encode_source(text)


def detokenise(tokens, like):
    return SentenceCodec([]).decode(Source([], like), tokens)


def test_punctuation_is_split_and_only_a_common_word_loses_its_capital():
    counts = count_tokens(["The dog saw the cat of Tom.", "Tom ran", "There it is"])
    ranks = {word: rank for rank, (word, _) in enumerate(counts.most_common())}
    assert tokenise("The (big) dog's bone, too.", ranks) == [
        *("the", f"({JOINER}", "big", f"{JOINER})", "dog", f"{JOINER}'s", "bone", f"{JOINER},"),
        "too",
    ]
    assert [tokenise(x, ranks)[0] for x in ("Tom is", "There is", "Žy is")] == [
        "Tom",
        "there",
        "Žy",
    ]


def test_an_output_takes_the_style_of_its_source():
    outputs = [detokenise(["a", "dog"], like) for like in ("It runs.", "it runs .", "It runs")]
    assert outputs == ["A dog.", "a dog .", "A dog"]


@given(st.lists(st.text("aAžŽ1.,'s(\"?<>/", min_size=1, max_size=5), max_size=6))
def test_tokens_join_to_the_same_text(words):
    text = " ".join(words)
    ranks = {word.lower(): 0 for word in words}
    assert detokenise(tokenise(text, ranks), like=text) == text
