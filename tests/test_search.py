"""Beam search, on a model whose probabilities are written down here."""

from argparse import Namespace

import numpy as np
import pytest
import torch

from fairseq_para.answering.search import BeamSearch
from fairseq_para.answering.well_formed import WellFormed
from fairseq_para.codec.shortening import Shortening
from fairseq_para.codec.structure import VALUE, Structure
from fairseq_para.codec.words import WordCodec
from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.model_task import ModelTask
from fairseq_para.decoding.generator import TokenGenerator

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


SYMBOLS = word_dictionary("a()").symbols
OPEN, CLOSE, POINTER = 5, 6, 7


class Scripted:
    """A network whose log-probabilities a function gives, from the ids so far. Others are -30."""

    def __init__(self, script, width=POINTER):
        self.script, self.width, self.steps = script, width, 0

    def encode(self, sources):
        return None

    def step(self, memory, ids, rows):
        self.steps += 1
        scores = np.full((len(ids), self.width), -30.0)
        for row, its in zip(scores, ids.tolist(), strict=True):
            given = self.script(its[1:])
            row[[*given]] = [*given.values()]
        return scores


def searched(network, targets, beam=1, most=50):
    rules = WellFormed(SYMBOLS, Structure.fit(5 * targets, []))
    (ended,) = BeamSearch(network, rules, beam)([["x"]], [(0, most)])
    return ended


def test_the_chance_of_ending_inside_a_bracket_goes_to_closing_it():
    network = Scripted(lambda ids: {OPEN: -1, A: -6, END: -0.5})
    (found,) = searched(network, ["(a)", "(aaa)"])
    assert found.ids[1:] == (OPEN, A, CLOSE, END)
    assert found.log_probs == (-1, -6, -0.5, -0.5)


def test_a_search_gives_up_on_what_trails_far_behind_an_output_that_has_ended():
    def wandering(ids):
        """Likes "(a)". Past that it can only write "a" for ever, at 2 nats a step."""
        liked = {(): OPEN, (OPEN,): A, (OPEN, A): CLOSE, (OPEN, A, CLOSE): END}.get((*ids,))
        return {A: -2, END: -np.inf, CLOSE: -np.inf} | ({liked: 0} if liked else {})

    ended = searched(network := Scripted(wandering), ["(a)", "(aaa)"], beam=2)
    assert [path.ids[1:] for path in ended] == [(OPEN, A, CLOSE, END)]
    assert network.steps == 10  # Two steps were free, and eight more cost over 15 nats.


def test_an_output_that_cannot_close_within_its_limit_is_not_found():
    network = Scripted(lambda ids: {A: -0.1})
    assert searched(network, ["(a)", "(aaa)"], most=9) == []


def test_a_value_of_any_length_counts_as_one_token():
    script = [OPEN, POINTER, POINTER + 400, CLOSE, END]
    network = Scripted(lambda ids: {script[len(ids)]: 0}, width=POINTER + 500)
    (found,) = searched(network, [["(", VALUE, ")"]], most=3)
    assert [*found.ids[1:]] == script
