"""The codec between a user's text and a model's tokens. The rows are model-written."""

import json
import unicodedata
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_para.files.lines import from_line, to_line
from fairseq_para.text.codec import TextCodec, tagged
from fairseq_para.text.literals import as_literal, shown
from fairseq_para.text.names import mask, slots_of, word_roles
from fairseq_para.text.stored import from_stored, to_stored
from fairseq_para.text.subwords import Subwords
from fairseq_para.text.swapping import NameSwapper
from fairseq_para.text.tokens import pieces, source_pieces, split

NAMES = [first + last for first in ("Ba", "Ko", "Lu", "Mi") for last in ("dor", "nel", "ra")]
NOTATIONS = {
    "json": lambda name: json.dumps({"title": name}, ensure_ascii=False),
    "ascii json": lambda name: json.dumps({"title": name}),
    "call": lambda name: f"author({json.dumps(name, ensure_ascii=False)})",
    "sql": lambda name: "SELECT a FROM b WHERE t='{}'".format(name.replace("'", "''")),
    "python": lambda name: "find('{}')".format(name.replace("\\", "\\\\").replace("'", "\\'")),
    "xml": lambda name: "<title>{}</title>".format(name.replace("&", "&amp;")),
    "spaced": lambda name: f"author ( title = {name} )",
    "lower": lambda name: f"title:{name.lower()}",
}
# What a notation's training rows must show, where it is not the usual for its quote.
EVIDENCE = {"ascii json": ["Zoë"], "python": ["D'Arcy"], "xml": ["Q&A"]}


def fitted(notation):
    names = [*NAMES, *EVIDENCE.get(notation, [])]
    return TextCodec.fit([(f"who wrote {name}?", NOTATIONS[notation](name)) for name in names])


CODECS = {name: fitted(name) for name in NOTATIONS}
CODECS["tokenised"] = TextCodec.fit(
    [(f"is {x}'s bus at 9am?", f"[ is {x} 's bus [ at 9 am ] ? ]") for x in NAMES]
)
CODECS["free text"] = TextCodec(is_free_text=True)
CODECS["subwords"] = replace(
    CODECS["json"], subwords=Subwords.learn("subword-nmt", [NAMES], 9), domains=["a"]
)


def encoded(codec, source, target):
    tokens = codec.encode_source(source)
    return tokens, codec.encode_target(tokens, target)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('who wrote "Dune"?', 'who wrote " Dune " ?'),
        ("Alice's 5mg, B12 at 3.5%", "Alice ' s 5 mg , B12 at 3.5 %"),
        ("f(1,2) en.person.alice_b wait...", "f ( 1 , 2 ) en.person.alice_b wait ..."),
        ("谁写了Dune？서울에서", "谁 写 了 Dune ？ 서 울 에 서"),
        ("un@@ true ▁the cafe\u0301 👩‍🚀", "un@@ true ▁the cafe\u0301 👩‍🚀"),
    ],
)
def test_text_is_split_where_a_name_may_end(text, tokens):
    assert split(text) == tokens.split(" ")


TRICKY = [*"\"'\\ \t\n·￭￫␊␛😀\u200bé李ßİ.?&", "Bador", "bador", "title", "  ", "''", "\\n", "a: "]
TRICKY += [*",-5", "1,000", "1000"]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=3), max_size=10).map("".join)


@pytest.mark.parametrize("name", CODECS)
@settings(max_examples=200)
@given(shared=texts, around=st.lists(texts, min_size=4, max_size=4), is_escaped=st.booleans())
def test_decoding_an_encoded_target_gives_the_same_string(name, shared, around, is_escaped):
    copied = NOTATIONS.get(name, str)(shared) if is_escaped else shared
    source, target = around[0] + shared + around[1], around[2] + copied + around[3]
    assert CODECS[name].decode(*encoded(CODECS[name], source, target)) == target


@given(texts)
def test_any_text_is_its_pieces_and_fits_on_one_line(text):
    assert "".join(pieces(text)) == "".join(source_pieces(text)) == text
    assert not {*"\t\n\r"} & {*to_line(text)}
    assert from_line(to_line(text)) == text
    assert all(len(token.split()) == 1 for token in CODECS["json"].encode_source(text))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [("1,000", "1000"), ("−5", "-5"), (".99", "0.99"), ("-12,500.25", "-12500.25"), ("7", "7")],
)
def test_a_number_is_one_token_that_is_plain_outside_quotes_and_as_typed_inside(typed, plain):
    codec = CODECS["sql"]
    source, tokens = encoded(codec, f"over ${typed}, please", target := f"'{typed}' > {plain}")
    assert source == ["over", "$", plain, ",", "please"]
    assert [x for x in tokens if not as_literal(x)] == [plain, plain]
    assert codec.decode(source, tokens) == target


def test_ranges_and_lists_are_not_one_number():
    assert CODECS["sql"].encode_source("5-10, 1,20 or 3, 400") == split("5-10, 1,20 or 3, 400")


def test_targets_that_keep_a_numbers_commas_are_followed():
    codec = TextCodec.fit([(f"pay {n},000", f"[ pay {n},000 ]") for n in range(1, 9)])
    assert codec.decode(codec.encode_source("pay 12,500"), ["12500"]) == "12,500"


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize(
    "name",
    ["Dune", "AC\\DC", 'The "Heroes" Tour', "O'Neil", "R&B", "Zoé", "Cy  Di", "Cy\nDi", "三体"],
)
def test_a_name_is_copied_whole_and_written_as_its_notation_needs(notation, name):
    """The tokens are those of a training row, with the source's own in the name's place."""
    codec = CODECS[notation]
    source = codec.encode_source(f"Who wrote {name}?")
    _, known = encoded(codec, "who wrote Bador", NOTATIONS[notation]("Bador"))
    place = known.index("bador")
    tokens = [*known[:place], *source[2:], *known[place + 1 :]]
    assert codec.decode(source, tokens) == NOTATIONS[notation](name)
    assert codec.encode_target(source, NOTATIONS[notation](name)) == tokens


@pytest.mark.parametrize(
    "typed",
    [
        "Who's in Café-5... now?",
        "WHO'S IN CAFÉ-5... NOW!!",
        "who’s in café–5… now .",
        "who´s\u00a0in  café-５... now？ 🙏🏽",
        "\u200ewho's in ca\u00adfé--5... now\u200b",
        unicodedata.normalize("NFD", "who's in café-5... now…"),
    ],
)
def test_other_typings_give_the_model_the_same_tokens(typed):
    encode = CODECS["json"].encode_source
    assert encode(typed) == encode("who's in café-5... now")


@pytest.mark.parametrize(
    ("first", "second", "targets"),
    [
        ("{} is here?", "{} is here", ["ask({})", "tell({})"]),
        ("5 MB of {}", "5 Mb of {}", ["bytes({})", "bits({})"]),
        ("{} 👍", "{} 👎", ["like({})", "dislike({})"]),
    ],
)
def test_what_the_training_rows_tell_apart_is_not_hidden(first, second, targets):
    rows = zip((first, second), targets, strict=True)
    codec = TextCodec.fit([(x.format(n), y.format(n)) for x, y in rows for n in NAMES])
    assert codec.encode_source(first.format("Ann")) != codec.encode_source(second.format("Ann"))


def test_a_mark_that_targets_carry_over_is_seen_and_one_of_their_notation_is_not():
    rows = [(name + mark, mark) for name, mark in zip(NAMES, "?.." * 4, strict=True)]
    assert TextCodec.fit([(x, f"je tu {x}") for x, _ in rows]).encode_source("a?") == ["a", "?"]
    assert TextCodec.fit([(x, f"here({x[:-1]}).") for x, _ in rows]).encode_source("a.") == ["a"]


def test_a_mark_that_a_tree_keeps_is_seen():
    rows = [(f"ring {x}{y}", f"[CALL ring {x} {y} ]") for x in NAMES for y in ("?", "")]
    assert TextCodec.fit(rows).encode_source("a?") == ["a", "?"]


def test_only_emoji_that_training_has_are_seen():
    assert TextCodec.fit([("a 👍", "f()")]).encode_source("a 🙏 👍") == ["a", "👍"]


def test_a_name_that_ends_in_a_mark_keeps_it():
    codec = TextCodec.fit([("call Bo Jr.", 'f("Bo Jr.")'), ("call Al.", 'f("Al")')])
    assert [codec.encode_source(x)[-1] for x in ("ring Cy Jr.?", "ring Cy.")] == [".", "cy"]


def test_free_text_keeps_its_case_and_marks():
    codec = TextCodec.fit([(f"w{i} w{i + 1}", f"c{i} d'{i}") for i in range(400)])
    source, target = encoded(codec, "Is O’Neil here?", "C'est O’Neil, non?")
    assert source == ["Is", "O", "'", "Neil", "here", "?"]
    assert [x for x in target if not as_literal(x)][-5:] == ["O", "'", "Neil", "non", "?"]


def test_a_recurring_value_is_written_as_in_training_and_a_name_as_it_was_typed():
    codec = TextCodec.fit([(f"overdue books of {x}", f"f(overdue, {x})") for x in NAMES])
    _, tokens = encoded(codec, "overdue books of Bador", "f(overdue, Bador)")
    assert (
        codec.decode(codec.encode_source("Overdue books of BADOR"), tokens) == "f(overdue, BADOR)"
    )


def test_a_word_that_stands_twice_is_cut_from_the_place_that_no_longer_name_has():
    source, tokens = encoded(TextCodec(), "add My Hands to my list", "My Hands;my")
    folded = replace(TextCodec(), normaliser=CODECS["json"].normaliser)
    tokens = [token if as_literal(token) else token.lower() for token in tokens]
    assert folded.decode(folded.encode_source(source.text), tokens) == "My Hands;my"


def test_a_name_is_tokenised_where_the_targets_are():
    source = CODECS["tokenised"].encode_source("Al's 5kg-bag")
    assert CODECS["tokenised"].decode(source, source) == "Al 's 5 kg - bag"


def test_a_recurring_value_keeps_its_capital_where_others_do():
    days = ["today", "today", "Today", "now", "now", "Now", "soon", "soon", "soon"]
    codec = TextCodec.fit([(f"{day} go", f"go({day})") for day in days])
    assert codec.decode(codec.encode_source("Soon"), ["soon"]) == "Soon"


def test_a_key_is_written_even_where_the_source_has_it_unless_most_keys_are_copied():
    rows = [(f"the album {x}", json.dumps({"do": "play", "it": {"album": x}})) for x in NAMES]
    _, target = encoded(TextCodec.fit(rows), "album album", '{"album": "album"}')
    assert [x for x in target if shown(x) == "album"] == ["·album·", "album"]
    orders = TextCodec.fit([(f"3 {x}", json.dumps({"buy": {x: 3}})) for x in NAMES])
    _, target = encoded(orders, "3 figs", '{"buy": {"figs": 3}}')
    assert "figs" in target
    assert orders.decode(orders.encode_source("３ figs"), target) == '{"buy": {"figs": 3}}'


def test_tokenised_text_keeps_its_tokens():
    target = "( call SW.filter ( string ! type ) en.person.bob ( number 2 ) )"
    assert [*map(shown, encoded(TextCodec(), "2 of bob", target)[1])] == target.split()


def test_a_domain_is_one_token_and_no_part_of_the_text():
    codec = replace(CODECS["json"], domains=["My books"])
    source, tokens = encoded(codec, tagged("Who: Dune?", "My books"), '{"title": "Dune"}')
    assert (source, tokens.count("dune")) == (["My_books:", "who", ":", "dune"], 1)


@pytest.mark.parametrize("name", CODECS)
def test_a_codec_is_plain_data(name):
    assert from_stored(json.loads(json.dumps(to_stored(CODECS[name])))) == CODECS[name]


def test_a_swapped_row_is_as_true_as_the_row_it_came_from():
    def row(title, town):
        return f"is {title} in {town}".split(), f"find ( title {title} town {town} )".split()

    rows = [row(name, f"t{i}") for i, name in enumerate(NAMES)]
    roles, chance, lengths = word_roles(lambda: rows), Random(0), set()
    swapper = NameSwapper(rows, roles)
    assert [*slots_of(mask(*rows[0], roles.keywords).frame).values()] == [("title",), ("town",)]
    for _ in range(100):
        source, target = map(swapper.swap(*rows[0], chance), rows[0])
        title, town = " ".join(target[3:-1]).split(" town ")
        assert (source, target) == row(title, town)
        assert {*title.split()} & {*NAMES}
        lengths.add(len(source))
    assert min(lengths) == 4 and max(lengths) > 6


def test_the_words_between_a_trees_slots_are_not_swapped():
    rows = [
        (f"a{i} {name} b{i}".split(), f"[ ASK a{i} [ CITY {name} ] b{i} ]".split())
        for i, name in enumerate(NAMES)
    ]
    swapper, chance = NameSwapper(rows, word_roles(lambda: rows)), Random(0)
    sources = {(*swapper.swap(*rows[0], chance)(rows[0][0]),) for _ in range(30)}
    assert len(sources) > 5
    assert {(source[0], source[-1]) for source in sources} == {("a0", "b0")}


def test_a_listed_value_has_the_tokens_that_it_has_in_a_source():
    codec = TextCodec.fit([(f"play x{n}", f'{{"band": "x{n}"}}') for n in range(9)])
    assert [*codec.encode_name("10,000 Maniacs")] == codec.encode_source("play 10,000 Maniacs")[1:]


def copied_words(pairs, row):
    codec = TextCodec.fit(pairs)
    source = codec.encode_source(pairs[row][0])
    return [token for token in codec.encode_target(source, pairs[row][1]) if token.isalpha()]


def test_an_intent_is_not_copied_from_a_source_that_has_its_word():
    wordings = ["cancel {}", "please cancel {}", "cancel {} now", "drop {}"]
    names = ["tea", "milk", "soup", "cake"]
    pairs = [
        (wording.format(name), f'{{"intent": "cancel", "item": "{name}"}}')
        for wording, name in zip(wordings, names, strict=True)
    ]
    assert copied_words(pairs, 0) == ["tea"]


def test_a_first_value_that_takes_new_names_is_copied_though_some_rows_write_it():
    cities = ["Rome", "Rome", "Rome", "Oslo", "Lima"]
    pairs = [(f"fly to {city}", f'{{"city": "{city}"}}') for city in cities]
    assert copied_words([*pairs, ("fly home", '{"city": "Rome"}')], 3) == ["oslo"]
