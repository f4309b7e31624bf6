"""The polarity of an edit, and what it does to an oracle's answers. The pairs are model-written."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_oracle import Deleter

from fairseq_para.augmenting.nli import may_reverse_detail
from fairseq_para.english.scopes import DOWNWARD, UNCLEAR, UPWARD
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.polarity import PolarOracle, read_polarity

# The pair is the sentence without the words in brackets, and then with them.
EDITS = {
    DOWNWARD: [
        "I am not looking for a flat[ in my street].",
        "We can’t accept [late ]payments.",
        "No student passed the exam[ with honours].",
        "He never drinks [cold ]beer.",
        "She left without a [warm ]coat.",
        "Few tourists visit the island[ in winter].",
        "At most ten [female ]clerks work at home.",
        "If you have a [large ]pet, you pay a fee.",
        "Call me if you see a [big ]snake.",
        "If it rains [heavily ]we stay at home.",
        "Every [small ]dog barks.",
        "All workers [in the city ]get a bonus.",
        "Every student who read a [long ]book passed the test.",
        "Anyone who owns a [heavy ]truck must register.",
        "A man who does not eat [red ]meat came in.",
        "Avoid [fatty ]fish.",
        "When a [small ]dog barks, the cat hides.",
        "Everyone [who smokes ]must leave.",
        "Anyone [who smokes ]must leave.",
        "Nor did he eat [raw ]fish.",
        "He did not buy a big, [red ]car.",
        "The city has banned [diesel ]cars.",
        "Every sales [team ]manager left.",
        "The bell rings when a [large ]door opens.",
        "He refused to sign a [long ]contract.",
        "I have neither a [black ]cat nor a dog.",
        "I do not keep cats, [small ]dogs or birds.",
        "He sang[ or danced].",
        "i dont want a [small ]dog",
        "i cant keep a [small ]dog",
        "No other [small ]dog barks.",
        "No later train stops[ at Leeds].",
        "No 5-year-old owns a [fast ]car.",
        "No-one owns a [fast ]car.",
        "We do not ship to U.S. ports[ in winter].",
    ],
    UPWARD: [
        "A [small ]dog barks.",
        "A few tourists visit the island[ in winter].",
        "A man without a hat is running[ fast].",
        "A man [without a hat ]is running.",
        "If you have a pet, you pay a [small ]fee.",
        "If it rains we stay[ at home].",
        "Every dog barks[ loudly].",
        "All dogs are barking[ loudly].",
        "[Small ]dogs are barking.",
        "It is not rain but [wet ]snow.",
        "Foxes[ and owls] eat mice.",
        "He did not come[, which upset his mother].",
        "He did not come[ because of the rain].",
        "The server failed[ during the night].",
        "Every student who read a book passed the [hard ]test.",
        "The people who did not eat meat lived longer[ in Japan].",
        "He did not call, but he sent a [long ]letter.",
        "He did not call and went home[ early].",
        "She runs every day[ in the park].",
        "They all went to the [old ]forest.",
        "She is not only a [good ]singer.",
        "You may have tea[ or coffee].",
        "Not every [small ]dog is barking.",
        "No one left without a [big ]gift.",
        "If you don't have a [fast ]car, take the bus.",
        "I did not see Tom[ or Bill].",
        "Send it no later than Friday to the [Leeds ]office.",
        "He lives at No 10 in a [big ]house.",
        "No fewer than ten [small ]dogs bark.",
        "No, he has a [small ]dog.",
        "The no-fly zone covers a [small ]town.",
        "Unless it rains, we walk[ to town].",
    ],
    UNCLEAR: [
        "Exactly two boys own a [small ]dog.",
        "Most [small ]dogs bark.",
        "It is the largest city[ in Ohio].",
        "She bought the heaviest [red ]bag.",
        "We go unless a [small ]dog barks.",
        "We do not go unless a [small ]dog barks.",
        "We go[ unless a dog barks].",
        "Only adults may enter[ the hall].",
        "I wonder if he has a [fast ]car.",
        "Every [small ]dog barks[ loudly].",
        "He did [not ]buy a [red ]car.",
        "[If it rains, ]we stay.",
        "Dogs [that are rabid ]bite.",
        "[Small ]dogs eat little.",
        "He was the most famous painter[ in Spain].",
        "We stay home only if it rains[ heavily].",
        "The council banned cars[ after a long debate].",
    ],
}


def pair_of(edit):
    return Pair(re.sub(r"\[.*?\]", "", edit), re.sub(r"[][]", "", edit))


@pytest.mark.parametrize(("polarity", "edit"), [(x, y) for x in EDITS for y in EDITS[x]])
def test_the_polarity_of_an_edit(polarity, edit):
    assert read_polarity(pair_of(edit)).polarity == polarity


@pytest.mark.parametrize(
    ("edit", "upward"),
    [
        ("We won't ship any [large ]parcels.", "We will ship some large parcels."),
        ("i dont want a [small ]dog", "i do want a small dog"),
        ("We ca n't come[ today].", "We can come today."),
        ("Nothing's left in Tom's [old ]bag.", "Something's left in Tom's old bag."),
        ("We cannot come[ today].", "We can come today."),
        ("Nobody has ever seen an owl[ here].", "Somebody has seen an owl here."),
        ("At most 3 guests left[ early].", "At least 3 guests left early."),
        ("I did not see Tom[ or Bill].", "I did see Tom and Bill."),
        ("She avoided [fatty ]fish.", "She accepted fatty fish."),
    ],
)
def test_the_oracle_is_asked_about_an_upward_sentence(edit, upward):
    assert read_polarity(pair_of(edit)).asked.target == upward


@pytest.mark.parametrize(
    ("source", "target", "relation"),
    [
        ("A dog barks", "A small dog barks", "reverse"),
        ("No dog barks", "No small dog barks", "forward"),
        ("No small dog barks", "No dog barks", "reverse"),
        ("Not every dog is here", "Not every small dog is here", "reverse"),
        ("Most dogs bark", "Most small dogs bark", "neutral"),
        ("Most dogs bark", "Most dogs bark bark", "equivalent"),
        ("He sang", "He sang or danced", "forward"),
        ("A dog is awake", "A dog is asleep", "contradiction"),
        ("No dog is awake", "No dog is asleep", "neutral"),
        # Making both upward would hide that one is weaker.
        ("No dog barks", "Few small dogs bark", "neutral"),
        ("Few dogs bark", "No small dogs bark", "neutral"),
    ],
)
def test_relations_mind_the_polarity(source, target, relation):
    assert PolarOracle(Deleter()).relations([Pair(source, target)]) == [relation]


def test_one_direction_minds_it_too():
    pair = Pair("No dog barks", "No small dog barks")
    assert PolarOracle(Deleter()).classes([pair, pair.turned()]) == ["entailment", "neutral"]


def test_identical_sentences_are_equivalent_unasked():
    oracle = Deleter()
    assert PolarOracle(oracle).relations([Pair("Who is it?", "Who is  it?")]) == ["equivalent"]
    assert not oracle.asked


@pytest.mark.parametrize(
    ("text", "is_suspect"),
    [
        ("We go unless a dog barks.", True),
        ("She bought the heaviest bag.", True),
        ("Bob is our tallest player.", True),
        ("She wore her fanciest hat.", True),
        ("He may take any dog.", True),
        ("Dogs bark only at night.", True),
        ("He eats most fruit.", True),
        ("i dont want a dog", True),
        ("He refused to sign.", True),
        ("A dog runs in the forest.", False),
        ("She sent a request.", False),
        ("Budapest is on a river.", False),
    ],
)
def test_augment_is_wary_of_any_word_that_may_reverse_detail(text, is_suspect):
    assert may_reverse_detail(text) == is_suspect


WORDS = "no not n't won't if every all or nor the first any , . dog dogs barks who is İ 3 at most"
SENTENCES = st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join)


@given(SENTENCES, SENTENCES, SENTENCES)
def test_the_order_of_the_sentences_changes_nothing(start, first, second):
    pair = Pair(f"{start} {first}", f"{start} {second}", "forward")
    ahead, back = read_polarity(pair), read_polarity(pair.turned())
    assert (ahead.polarity, ahead.asked) == (back.polarity, back.asked.turned())
