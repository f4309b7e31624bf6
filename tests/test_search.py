"""Beam search, on a model whose probabilities are written down here."""

from argparse import Namespace

import torch

from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.model_task import ModelTask
from fairseq_para.decoding.generator import TokenGenerator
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
