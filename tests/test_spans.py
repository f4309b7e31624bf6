"""Copying a value by two pointers, on numbers that a reader can check."""

import math

import pytest
import torch

from fairseq_para.answering.hypotheses import Hypothesis, Reader
from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.modules import span_decoder
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.losses import sequence_loss
from fairseq_para.modules.recurrence import DecoderShape
from fairseq_para.modules.span_decoder import SpanDecoder, Symbols
from fairseq_para.modules.spans import Pointers, Tagger, span_regrets
from fairseq_para.values.alignment import Copy

# Ids: 1 pads, 2 ends, 3 and 4 are keys, 5 is a mark, and from 6 on they point at the source.
SYMBOLS = Symbols(1, 2, slots=[0, 0, 0, 1, 2, 3], has_word=[False] * 3 + [True, True, False])
# key 3, mark, tokens 1 to 2, mark, key 4, token 4
IDS = torch.tensor([[2, 3, 5, 7, 8, 5, 4, 10, 10]])


def test_pointers_alternate_and_cover_their_spans():
    pointers = Pointers.of(IDS, words=6)
    assert pointers.is_start[0].nonzero().flatten().tolist() == [3, 7]
    assert pointers.cursor.tolist() == [[-1, -1, -1, 1, 2, 2, 2, 4, 4]]
    assert pointers.spans(6)[0].nonzero().tolist() == [[4, 1], [4, 2], [8, 4]]


def test_a_token_is_tagged_with_the_last_key_before_its_value():
    tagger = Tagger(1, SYMBOLS.slots, SYMBOLS.has_word)
    assert tagger.tags(IDS, Pointers.of(IDS, 6), width=6).tolist() == [[0, 3, 4, 0, 5, 0]]


def test_a_value_pays_for_a_first_tag_and_then_for_each_that_continues_it():
    regrets = -torch.tensor([[[0, 1, 2], [0, 10, 20], [0, 100, 200], [0, 1000, 2000]]])
    paid = span_regrets(
        regrets.mT, torch.tensor([[[1]]]), past_start=torch.tensor([[[-1, 0, 1, 2]]])
    )
    assert paid.tolist() == [[[0, -10, -210, -2210]]]


@pytest.fixture
def decoder_and_source():
    torch.manual_seed(0)
    decoder = SpanDecoder(DecoderShape(8, 4, 6, 5, copy="span", normalised=True), SYMBOLS).eval()
    torch.nn.init.normal_(decoder.tagger.output.weight)
    padding = torch.tensor([[False] * 6 + [True]])
    return decoder, Encoding(torch.randn(1, 7, 8), torch.randn(1, 8), padding, padding, None)


def test_step_by_step_equals_all_at_once(decoder_and_source):
    decoder, source = decoder_and_source
    whole, state = decoder(IDS, source).scores, None
    for step in range(IDS.size(1)):
        scores, _, state, _ = decoder(IDS[:, : step + 1], source, state)
        torch.testing.assert_close(scores[:, 0], whole[:, step])


def test_a_value_that_has_begun_can_only_end_and_not_before_its_start(decoder_and_source):
    decoder, source = decoder_and_source
    possible = decoder(IDS, source).scores[0].isfinite()
    assert possible[3].nonzero().flatten().tolist() == [7, 8, 9, 10]
    assert possible[4].nonzero().flatten().tolist() == [*range(11)]


def test_two_pointers_are_read_as_one_copy():
    reader = Reader(word_dictionary("f").symbols, has_spans=True, has_segments=False)
    hypothesis = Hypothesis([4, 5 + 1, 5 + 2, 2], [0] * 4, ["x", "y", "z"], reader)
    assert hypothesis.parts == ["f", Copy(1, 3)]
    assert hypothesis.tokens == ["f", "y", "z"]


def paid_to_tagger(decoder, source):
    following = torch.tensor([[*IDS[0, 1:], 2]])
    return decoder(IDS, source).disagreement.gather(-1, following[..., None]).sum()


def test_an_output_pays_the_tagger_for_each_source_token_once(decoder_and_source, monkeypatch):
    decoder, source = decoder_and_source
    monkeypatch.setattr(span_decoder, "_MAX_REGRET", math.inf)
    best = decoder.tagger(source.states)[0, :5].amax(-1).sum()
    paid = paid_to_tagger(decoder, source)
    torch.testing.assert_close(paid, -decoder.tagging_loss(IDS, source) - best)


@pytest.mark.parametrize(("trust", "paid"), [(1, -6), (2, -12)])
def test_a_tagger_that_is_sure_costs_a_bounded_sum(decoder_and_source, trust, paid):
    """It takes all tokens to be outside any value, and the output copies three."""
    decoder, source = decoder_and_source
    decoder.tagger.output.bias.data[0], decoder.trust = 1000, trust
    assert paid_to_tagger(decoder, source).item() == pytest.approx(paid)


def test_a_step_that_must_copy_is_not_smoothed():
    scores = torch.tensor([[[-math.inf, -math.inf, 0.0, 0.0]]], requires_grad=True)
    loss = sequence_loss(scores, torch.tensor([[2, 3]]), torch.tensor([[3]]), 1, smoothing=0.5)
    loss.smoothed.backward()
    assert loss.smoothed.item() == pytest.approx(math.log(2))
    assert scores.grad.tolist() == [[[0, 0, 0.5, -0.5]]]
