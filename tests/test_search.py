"""Beam search, on a model whose probabilities are written down here."""

from argparse import Namespace

import pytest
import torch

from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.model_task import ModelTask
from fairseq_para.data.well_formed import WellFormed
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.text.shortening import Shortening
from fairseq_para.text.structure import NAME, Structure
from fairseq_para.text.words import WordCodec

END, A = 2, 4


def scripted(previous, encoder_out, incremental_state):
    """Gives "a a a a a" 0.9 at each step. At each step before its end, it may end with 0.1."""
    probabilities = torch.full((len(previous), 1, 5), 1e-9)
    likely, unlikely = (A, END) if previous.size(1) <= 5 else (END, A)
    probabilities[..., likely], probabilities[..., unlikely] = 0.9, 0.1
    return probabilities.log(), {"attn": None, "copy_ids": None}


def test_unlikely_early_endings_do_not_cut_off_the_best_hypothesis():
    task = ModelTask(Indexer(word_dictionary("a"), word_dictionary("a"), WordCodec()))
    model = task.build_model(Namespace(arch="para_lstm", copy_attention="none"))
    model.decoder.forward = scripted
    flags = Namespace(beam=2)
    (stock,) = task.build_generator([model], flags).generate(
        [model], task.indexer.batch(["a"], None)
    )
    assert len(stock[0]["tokens"]) < 5
    (ours,) = TokenGenerator([model], task.indexer, flags).decode(["a"])
    assert ours[0].tokens == ["a"] * 5


@pytest.mark.parametrize("most", [1, 7, 22, 37])
def test_steps_that_go_unmeasured_never_take_an_output_past_its_limit(most):
    """The model would write a phrase of four tokens for ever."""
    codec = WordCodec(shortening=Shortening(["\t".join("aaaa")]))
    task = ModelTask(Indexer(word_dictionary("a"), word_dictionary("a"), codec))
    model = task.build_model(Namespace(arch="para_lstm", copy_attention="none"))
    scores = torch.tensor([-99.0, -99, -30, -99, -10, 0])
    model.decoder.forward = lambda previous, **_: (
        scores.repeat(len(previous), 1, 1),
        {"attn": None, "copy_ids": None},
    )
    (found,) = TokenGenerator([model], task.indexer, Namespace(beam=1, max_len_b=most)).decode(
        ["a"]
    )
    assert found[0].tokens == ["a"] * most


def test_the_chance_of_ending_inside_a_bracket_goes_to_closing_it():
    words = word_dictionary("a()")
    a, opening, closing = map(words.index, "a()")
    lprobs = torch.full((1, len(words)), -6.0)
    lprobs[0, END] = -0.1
    well_formed = WellFormed(Structure.fit(5 * ["(a)", "(aaa)"], []), words)
    well_formed.restrict(lprobs, torch.tensor([[END, opening, a]]), [["x"]])
    assert lprobs[0, [END, a, closing]].tolist() == pytest.approx([-torch.inf, -6, -0.1])
    well_formed.restrict(lprobs, torch.tensor([[END, opening, a]]), [["x"]], late=[0])
    assert lprobs[0].isfinite().nonzero().flatten().tolist() == [closing]


def test_a_search_gives_up_on_what_trails_far_behind_an_output_that_has_ended():
    words, steps = word_dictionary("a()"), []
    a, opening, closing = map(words.index, "a()")

    def wandering(previous, encoder_out, incremental_state):
        """Likes "(a)". Past that it can only write "a" for ever, at 2 nats a step."""
        steps.append(step := previous.size(1))
        lprobs = torch.full((len(previous), 1, len(words)), -torch.inf)
        lprobs[..., a] = -2
        if step <= 4:
            lprobs[..., [opening, a, closing, END][step - 1]] = 0 if step < 4 else -1
            lprobs[previous[:, -1] == a, :, END] = -torch.inf
        lprobs[..., words.unk()] = (1 - lprobs.exp().sum(-1)).clamp(min=0).log()
        return lprobs, {"attn": None, "copy_ids": None}

    task = ModelTask(Indexer(words, words, WordCodec()))
    task.indexer.well_formed = WellFormed(Structure.fit(5 * ["(a)", "(aaa)"], []), words)
    model = task.build_model(Namespace(arch="para_lstm", copy_attention="none"))
    model.decoder.forward = wandering
    (found,) = TokenGenerator([model], task.indexer, Namespace(beam=2)).decode(["a"])
    assert [x.tokens for x in found] == [[*"(a)"]]
    assert 8 < max(steps) < 16


@pytest.mark.parametrize(
    ("source", "start", "ends"),
    [
        ("cable [ 2 ] ) now", 0, [0, 3, 4, 5]),
        ("cable [ 2 ] ) now", 1, [3, 4, 5]),
        ("cable [ 2 ] ) now", 2, [2]),
        ('play " apollo 13 " now', 0, [0, 4, 5]),
        ('12 " and 14 " pizzas', 0, [0, 1, 2, 3, 4, 5]),
        ('12 " and 14 " pizzas', 3, [3, 4, 5]),
    ],
)
def test_a_quoted_name_does_not_end_between_two_brackets(source, start, ends):
    words = word_dictionary('"')
    lprobs, quote = torch.zeros(1, len(words) + 6), words.index('"')
    well_formed = WellFormed(Structure.fit([['"', NAME, '"']], ['"']), words)
    previous = torch.tensor([[END, quote, len(words) + start]])
    well_formed.restrict(lprobs, previous, [source.split()])
    assert [x for x in range(start, 6) if lprobs[0, len(words) + x] == 0] == ends
