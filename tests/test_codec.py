"""The codec between a user's text and a model's tokens. The rows are model-written."""

import html
import json
import unicodedata
from dataclasses import replace
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fairseq_para.codec.stored import from_stored, to_stored
from fairseq_para.codec.text import TextCodec, tagged
from fairseq_para.files.lines import from_line, to_line
from fairseq_para.text.literals import as_literal, shown
from fairseq_para.text.subwords import Subwords
from fairseq_para.text.tokens import pieces, source_pieces, split
from fairseq_para.values.alignment import Copy, align_tokens, learn_keywords
from fairseq_para.values.noise import TypingNoise, without_courtesies
from fairseq_para.values.places import BETWEEN
from fairseq_para.values.swapping import ValueSwapper

NAMES = [first + last for first in ("Ba", "Ko", "Lu", "Mi") for last in ("dor", "nel", "ra")]
NOTATIONS = {
    "json": lambda name: json.dumps({"title": name}, ensure_ascii=False),
    "ascii json": lambda name: json.dumps({"title": name}),
    "call": lambda name: f"author({json.dumps(name, ensure_ascii=False)})",
    "sql": lambda name: "SELECT a FROM b WHERE t='{}'".format(name.replace("'", "''")),
    "python": lambda name: "find('{}')".format(
        name.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    ),
    "xml": lambda name: f"<title>{html.escape(name, quote=False)}</title>",
    "shell": lambda name: "open '{}'".format(name.replace("'", "'\\''")),
}
UNQUOTED = {
    "spaced": lambda name: f"author ( title = {name} )",
    "lower": lambda name: f"title:{name.lower()}",
}
# What a notation's training rows must show, where it is not the usual for its language.
EVIDENCE = {"ascii json": ["Zoë"]}


def fitted(notation):
    names = [*NAMES, *EVIDENCE.get(notation, [])]
    return TextCodec.fit(
        [(f"who wrote {name}?", (NOTATIONS | UNQUOTED)[notation](name)) for name in names]
    )


CODECS = {name: fitted(name) for name in NOTATIONS | UNQUOTED}
CODECS["tokenised"] = TextCodec.fit(
    [(f"is {x}'s bus at 9am?", f"[ is {x} 's bus [ at 9 am ] ? ]") for x in NAMES]
)
CODECS["free text"] = TextCodec(is_free_text=True)
CODECS["subwords"] = replace(
    CODECS["json"], subwords=Subwords.learn("subword-nmt", [NAMES], 9), domains=["a"]
)


def encoded(codec, source, target):
    return codec.align(codec.encode_source(source), target)


def copies(row):
    return [" ".join(value) for value in row.values()]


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
def test_text_is_split_where_a_value_may_end(text, tokens):
    assert split(text) == tokens.split(" ")


TRICKY = [*"\"'\\ \t\n·￭￫␊␛😀\u200bé李ßİ.?&", "Bador", "bador", "title", "  ", "''", "\\n", "a: "]
TRICKY += [*",-5", "1,000", "1000"]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=3), max_size=10).map("".join)


@settings(max_examples=200)
@given(shared=texts, around=st.lists(texts, min_size=4, max_size=4))
def test_free_text_comes_back_as_it_was(shared, around):
    source, target = around[0] + shared + around[1], around[2] + shared + around[3]
    assume("\0" not in target)
    assert CODECS["free text"].read(source, target).text == target


@pytest.mark.parametrize("name", [*NOTATIONS, "subwords"])
@settings(max_examples=200)
@given(inner=texts)
def test_any_value_is_one_copy_that_is_written_as_its_notation_has_it(name, inner):
    """Nothing falls back on literals, so a wrong pointer or a wrong escape fails this."""
    value, write = f"Zy{inner}x", NOTATIONS.get(name, NOTATIONS["json"])
    assume("\0" not in value and "\r" not in value)
    assume(name != "sql" or "\\'" not in value)  # That is withheld.
    source, parts = encoded(CODECS[name], f"who wrote {value} then", write(value))
    (copy,) = (part for part in parts if isinstance(part, Copy))
    assert source.characters(copy.start, copy.end) == (10, 10 + len(value))
    assert CODECS[name].render(source, parts).text == write(value)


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
    codec = TextCodec.fit([(f"over {n}", f"'{n}' > {n}") for n in range(20, 30)])
    source, parts = encoded(codec, f"over ${typed}, please", target := f"'{typed}' > {plain}")
    assert source == ["over", "$", plain, ",", "please"]
    assert [x[:2] for x in parts if isinstance(x, Copy)] == [(2, 3), (2, 3)]
    assert codec.render(source, parts).text == target


def test_ranges_and_lists_are_not_one_number():
    assert CODECS["sql"].encode_source("5-10, 1,20 or 3, 400") == split("5-10, 1,20 or 3, 400")


def test_targets_that_keep_a_numbers_commas_are_followed():
    codec = TextCodec.fit([(f"pay {n},000", f"[ pay {n},000 ]") for n in range(1, 9)])
    _, parts = encoded(codec, "pay 1,000", "[ pay 1,000 ]")
    assert codec.render(codec.encode_source("pay 12,500"), parts).text == "[ pay 12,500 ]"


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize(
    "name",
    ["Dune", "AC\\DC", 'The "Heroes" Tour', "O'Neil", "R&B", "Zoé", "Cy  Di", "Cy\nDi", "三体"],
)
def test_a_value_is_copied_whole_and_written_as_its_notation_needs(notation, name):
    """The tokens are those of a training row, with the source's own in the name's place."""
    codec = CODECS[notation]
    source = codec.encode_source(f"Who wrote {name}?")
    _, known = encoded(codec, "who wrote Bador", NOTATIONS[notation]("Bador"))
    parts = [x._replace(end=len(source)) if isinstance(x, Copy) else x for x in known]
    assert codec.render(source, parts).text == NOTATIONS[notation](name)
    assert codec.align(source, NOTATIONS[notation](name)).parts == parts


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


def test_free_text_keeps_its_case_and_marks():
    codec = TextCodec.fit([(f"w{i} w{i + 1}", f"c{i} d'{i}") for i in range(400)])
    source, _ = row = encoded(codec, "Is O’Neil here?", "C'est O’Neil, non?")
    assert source == ["Is", "O", "'", "Neil", "here", "?"]
    assert [x for x in row.tokens() if not as_literal(x)][-5:] == ["est", "O", "'", "Neil", "?"]


def test_a_recurring_value_is_written_as_in_training_and_a_name_as_it_was_typed():
    rows = [(f"{y} books of {x}", f'f("{y}", "{x}")') for x in NAMES for y in ("overdue", "new")]
    _, parts = encoded(codec := TextCodec.fit(rows[:12]), *rows[0])
    typed = codec.encode_source("Overdue books of BADOR")
    assert codec.render(typed, parts).text == 'f("overdue", "BADOR")'


def test_a_decoder_of_tokens_gets_a_word_that_stands_twice_from_the_place_that_is_left():
    row = encoded(TextCodec(), "add My Hands to my list", "My Hands;my")
    folded = replace(TextCodec(), normaliser=CODECS["json"].normaliser)
    tokens = [token if as_literal(token) else token.lower() for token in row.tokens()]
    assert folded.decode(folded.encode_source(row.source.text), tokens) == "My Hands;my"


def test_a_value_is_tokenised_where_the_targets_are():
    assert CODECS["tokenised"].notation.spelled("Al's 5kg-bag", "") == "Al 's 5 kg - bag"


def test_a_recurring_value_keeps_its_capital_where_others_do():
    days = ["today", "today", "Today", "now", "now", "Now", "soon", "soon", "soon"]
    codec = TextCodec.fit([(f"{day} go", f'go("{day}")') for day in days])
    _, parts = encoded(codec, "soon", 'go("soon")')
    assert codec.render(codec.encode_source("Soon"), parts).text == 'go("Soon")'


def test_a_key_is_written_even_where_the_source_has_it_unless_most_keys_are_copied():
    rows = [(f"the album {x}", json.dumps({"do": "play", "it": {"album": x}})) for x in NAMES]
    row = encoded(TextCodec.fit(rows), "album album", '{"album": "album"}')
    assert [x for x in row.tokens() if shown(x) == "album"] == ["·album·", "album"]
    orders = TextCodec.fit([(f"{n} {x}", json.dumps({"buy": {x: n}})) for n, x in enumerate(NAMES)])
    row = encoded(orders, "3 figs", '{"buy": {"figs": 3}}')
    assert copies(row) == ["figs", "3"]
    assert orders.render(orders.encode_source("３ figs"), row.parts).text == '{"buy": {"figs": 3}}'


def test_tokenised_text_keeps_its_tokens():
    target = "( call SW.filter ( string ! type ) en.person.bob ( number 2 ) )"
    assert [*map(shown, encoded(TextCodec(), "2 of bob", target).tokens())] == target.split()


def test_a_domain_is_one_token_and_no_part_of_the_text():
    codec = replace(CODECS["json"], domains=["My books"])
    row = encoded(codec, tagged("Who: Dune?", "My books"), '{"title": "Dune"}')
    assert (row.source, copies(row)) == (["My_books:", "who", ":", "dune"], ["dune"])
    assert codec.render(*row).values == [("title", "Dune", 5, 9)]


@pytest.mark.parametrize("name", CODECS)
def test_a_codec_is_plain_data(name):
    assert from_stored(json.loads(json.dumps(to_stored(CODECS[name])))) == CODECS[name]


def align_rows(rows):
    keywords = learn_keywords(rows := [*rows])
    return [align_tokens(*row, keywords) for row in rows]


def test_a_swapped_row_is_as_true_as_the_row_it_came_from():
    def row(title, town):
        return f"is {title} in {town}".split(), f"find ( title {title} town {town} )".split()

    rows, chance = align_rows(row(name, f"t{i}") for i, name in enumerate(NAMES)), Random(0)
    swapper, titles = ValueSwapper(rows, lambda text: (text,)), set()
    assert [copy.slot.name for copy in rows[0].copies()] == ["title", "town"]
    for _ in range(200):
        title, town = copies(swapped := swapper.swap(rows[0], chance))
        assert (swapped.source, swapped.tokens()) == row(title, town)
        titles.add(title)
    assert titles & {*NAMES[1:]} and titles - {*NAMES}


def test_the_words_between_a_trees_slots_are_not_swapped():
    rows = align_rows(
        (f"a{i} {name} b{i}".split(), f"[ ASK a{i} [ CITY {name} ] b{i} ]".split())
        for i, name in enumerate(NAMES)
    )
    swapper, chance = ValueSwapper(rows, lambda text: (text,)), Random(0)
    sources = {(*swapper.swap(rows[0], chance).source,) for _ in range(30)}
    assert len(sources) > 5
    assert {(source[0], source[-1]) for source in sources} == {("a0", "b0")}


def test_noise_moves_the_pointers_with_their_value():
    codec, chance = CODECS["json"], Random(0)
    row, noise = (
        encoded(codec, "who is Al Bo now", '{"title": "Al Bo"}'),
        TypingNoise(codec.encode_value, False, False),
    )
    noisy = [noise(row, chance) for _ in range(300)]
    assert all(copies(x) == ["al bo"] and x.frame() == row.frame() for x in noisy)
    assert any(x.source[0] != "who" for x in noisy) and any(x.source[-1] != "now" for x in noisy)


def test_a_tree_copies_the_polite_words_outside_its_slots():
    rows = [(f"go to {x}", f"[IN:GO go to [SL:CITY {x} ] ]") for x in ("Rio", "Ulm", "Bar")]
    codec, chance = TextCodec.fit(rows), Random(0)
    noise = TypingNoise(codec.encode_value, codec.notation.is_tree, False)
    noisy = [noise(encoded(codec, *rows[0]), chance) for _ in range(200)]
    for row in noisy:
        assert [x for value in row.values() for x in value] == row.source
        assert [row.tokens_of(x) for x in row.copies() if x.slot != BETWEEN] == [["rio"]]
    assert {len(row.copies()) for row in noisy} == {2, 3}


@pytest.mark.parametrize(
    ("typed", "left"),
    [("hi , ok play {song} ! thank you", "play {song}"), ("thanks", "thanks"), ("so so", "so")],
)
def test_courtesies_are_no_part_of_a_wording_unless_they_are_all_of_it(typed, left):
    assert [*without_courtesies(typed.split())] == left.split()


def test_a_listed_value_has_the_tokens_that_it_has_in_a_source():
    codec = TextCodec.fit([(f"play x{n}", f'{{"band": "x{n}"}}') for n in range(9)])
    assert [*codec.encode_value("10,000 Maniacs")] == codec.encode_source("play 10,000 Maniacs")[1:]


def copied_words(pairs, row):
    codec = TextCodec.fit(pairs)
    return copies(encoded(codec, *pairs[row]))


def test_an_intent_is_not_copied_from_a_source_that_has_its_word():
    wordings = ["cancel {}", "please cancel {}", "cancel {} now", "drop {}"]
    names = ["tea", "milk", "soup", "cake"]
    pairs = [
        (wording.format(name), f'{{"intent": "cancel", "item": "{name}"}}')
        for wording, name in zip(wordings, names, strict=True)
    ]
    assert copied_words(pairs * 2, 0) == ["tea"]


def test_a_first_value_that_takes_new_names_is_copied_though_some_rows_write_it():
    cities = ["Rome", "Rome", "Rome", "Oslo", "Lima"]
    pairs = [(f"fly to {city}", f'{{"city": "{city}"}}') for city in cities]
    assert copied_words([*pairs, ("fly home", '{"city": "Rome"}')], 3) == ["oslo"]
