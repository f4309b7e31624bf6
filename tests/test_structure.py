"""What is learned of the targets' structure. The rows are model-written."""

import json
from random import Random

import pytest

from fairseq_para.codec.spans import SpanRules, items_of
from fairseq_para.codec.structure import END, START, VALUE, Structure, without_keys
from fairseq_para.codec.text import TextCodec
from fairseq_para.text.tokens import is_number, split
from fairseq_para.values.alignment import Copy


def items(text):
    """N and 7 stand for values."""
    return [{"N": VALUE, "7": VALUE}.get(token, token) for token in split(text)]


def is_allowed(targets, text):
    structure = Structure.fit([*map(items, 20 * targets)], ['"', "'"])
    return structure.advance(START, [*items(text), END]) is not None


JSON = [
    '{"do": "play", "with": {"song": "N", "band": "N"}}',
    '{"do": "rate", "with": {"stars": 7, "first name": "N", "first": "N"}}',
    '{"do": "stop", "with": {}}',
]
TREES = [
    "[IN:REMIND N [SL:WHEN N ] [SL:WHAT [IN:CALL [SL:WHO N ] ] ] ]",
    "[IN:CALL N [SL:WHO N ] ]",
]
VALUES = [
    '{"size": 7, "hot": true, "for": "me", "by": "N"}',
    '{"size": 7, "hot": false, "for": "N", "by": "N"}',
]
CALLS = ['f(a="N", b="N")', 'g(b="N", tag="N", tag="N")']


@pytest.mark.parametrize(
    ("targets", "text", "allowed"),
    [
        (JSON, '{"do": "play", "with": {"band": "N", "song": "7"}}', True),
        (JSON, '{"do": "rate", "with": {"first name": "N", "stars": 7, "first": "N"}}', True),
        (JSON, '{"do": "play", "with": {"song": "N", "stars": 7}}', False),
        (VALUES, '{"size": 7, "hot": true, "for": "me", "by": "N"}', True),
        (VALUES, '{"size": 7, "hot": true, "for": "N", "by": "me"}', False),
        (VALUES, '{"size": true, "hot": true, "for": "me", "by": "N"}', False),
        (JSON, '{"do": "play", "with": {"song": "N", "song": "N"}}', False),
        (JSON, '{"do": "play", "with": {"song": "N"}', False),
        (JSON, '{"do": "play", "with": {"song": "N": "N"}}', False),
        (JSON, '{"do": "play", "song": "N"}', False),
        (JSON, '{"do": "song", "with": {}}', False),
        (JSON, '{"do": play, "with": {}}', False),
        (TREES, "[IN:REMIND N [SL:WHEN N ] [SL:WHEN N ] ]", True),
        (TREES, "[IN:REMIND N [SL:WHO N ] ]", False),
        (TREES, "[IN:CALL N [SL:WHO N ] ] ]", False),
        (CALLS, 'g(tag="N", tag="N")', True),
        (CALLS, 'f(b="N", b="N")', False),
        (['{"field": "N", ">": 7}'], '{"field": "N", ">": 7}', True),
        (['{"a": "N", "b": "N",}'], '{"a": "N", "b": "N",}', True),
        (['f(a="N", b="N", 7)'], 'f(a="N", b="N", 7)', True),
        (['say("a\\"b")'], 'say("a\\"b")', True),
    ],
)
def test_an_output_may_recombine_what_training_shows_and_no_more(targets, text, allowed):
    assert is_allowed(targets, text) == allowed


def test_no_comma_follows_the_last_key_that_is_left():
    structure = Structure.fit(20 * [items('{"a": 7, "b": 7}')], ['"'])
    assert structure.advance(START, items('{"a": 7,'))
    assert not structure.advance(START, items('{"a": 7, "b": 7,'))


def test_words_may_stand_anywhere_if_training_keeps_combining_them_anew():
    targets = [items(f"f{i % 9}(g{i % 10})") for i in range(50)]
    assert Structure.fit(targets, []).advance(START, [*items("f8(g0)"), END])
    assert not Structure.fit(5 * targets, []).advance(START, [*items("f8(g0)"), END])


def test_a_key_may_go_with_any_first_value_if_training_has_not_shown_them_all():
    def row(colour, key):
        return items(f'{{"colour": "c{colour}", "k{key}": 7}}')

    targets, new = [row(i % 9, i % 10) for i in range(50)], [*row(8, 0), END]
    assert Structure.fit(targets, ['"']).advance(START, new)
    assert not Structure.fit(5 * targets, ['"']).advance(START, new)


@pytest.mark.parametrize("targets", [["( a", "b a ."], ["a ) b", "( a", "( b )"]])
def test_targets_whose_groups_do_not_close_have_no_structure(targets):
    assert Structure.fit([*map(items, targets)], ['"']) is None


@pytest.mark.parametrize(
    ("name", "is_one"),
    [
        ("12", True),
        ("0", True),
        ("-5", True),
        ("", False),
        ("-", False),
        ("2.5", True),
        ("007", False),
        ("٣", False),
        ("1.2.3", False),
    ],
)
def test_only_a_number_that_json_can_read_may_stand_without_quotes(name, is_one):
    assert is_number(split(name)) == is_one


def test_every_walk_that_the_structure_allows_is_json_with_no_key_twice():
    def pairs_once(pairs):
        assert len(dict(pairs)) == len(pairs)

    chance, rows = Random(0), []
    for n in range(60):
        values = {"a": f"x{n}", "b c": f"y{n}", "d": 100 + n, "e": [f"z{n}", f"x{n}"], "f": None}
        kept = dict(chance.sample([*values.items()], chance.randint(0, 4)))
        rows.append((f"x{n} y{n} {100 + n} z{n}", json.dumps({"go": "on", "slots": kept})))
    codec = TextCodec.fit(rows)
    targets = [codec.align(codec.encode_source(x), target).parts for x, target in rows]
    structure = SpanRules().with_structure_of(targets, ['"']).structure
    written = {x for parts in targets for x in parts if isinstance(x, str)}
    choices = {part: items_of(part) for part in (*sorted(written), Copy(0, 1), Copy(1, 2))}
    source, outputs = codec.encode_source('" 5'), set()
    opening = codec.align(source, '{"go": "on", "slots": {}}').parts[:-2]
    for tokens in ([*opening] if n % 4 else [] for n in range(800)):
        state = structure.advance(START, [x for token in tokens for x in choices[token]])
        while allowed := [x for x in choices if structure.advance(state, choices[x])]:
            # A search tries only what the looser state allows.
            assert all(structure.advance(without_keys(state), choices[x]) for x in allowed)
            tokens.append(chance.choice(allowed))
            state = structure.advance(state, choices[tokens[-1]])
        if structure.advance(state, [END]) and (output := codec.render(source, tokens).text):
            outputs.add(output)
            json.loads(output, object_pairs_hook=pairs_once)
    assert len(outputs) > 50


def test_a_fine_tuned_model_may_write_what_its_new_rows_show():
    new = items('{"do": "play", "song": "N"}')
    structure = Structure.fit([*map(items, 20 * JSON)], ['"'])
    assert not structure.advance(START, [*new, END])
    assert structure.also_allowing([new]).advance(START, [*new, END])
