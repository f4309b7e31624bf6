"""What was made faster gives the numbers of what it replaces."""

from argparse import Namespace

import pytest
import torch
from fairseq.optim.adam import FairseqAdam

from fairseq_para.modules import layers
from fairseq_para.modules.attention import LuongAttention
from fairseq_para.modules.copying import target_log_probs
from fairseq_para.modules.decoder import CopyDecoder
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.layers import Dropout, Linear
from fairseq_para.modules.losses import sequence_loss
from fairseq_para.modules.lstm_step import stepping
from fairseq_para.modules.recurrence import DecoderShape
from fairseq_para.modules.span_decoder import SpanDecoder, Symbols
from fairseq_para.optim.adam import FusedAdam

PAD = 1


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs a torch with oneDNN")
@pytest.mark.parametrize(("rows", "outputs"), [(7, 128), (64, 128), (30, 700)])
def test_the_linear_layer_has_torchs_outputs_and_gradients(rows, outputs, monkeypatch):
    # A small product, or a processor without AVX-512, would compare torch with itself.
    monkeypatch.setattr(layers, "_HAS_WIDE_KERNEL", True)
    monkeypatch.setattr(layers, "_MIN_MULTIPLICATIONS", 0)
    monkeypatch.delattr(torch.nn.Linear, "forward")
    torch.manual_seed(0)
    layer, inputs = Linear(200, outputs), torch.randn(rows, 11, 200, requires_grad=True)
    ours, torchs = layer(inputs), torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    above, wanted = torch.randn_like(torchs), [inputs, *layer.parameters()]
    torch.testing.assert_close(
        [ours, *torch.autograd.grad(ours, wanted, above)],
        [torchs, *torch.autograd.grad(torchs, wanted, above)],
        atol=1e-3,
        rtol=1e-4,
    )


def test_dropout_drops_its_share_evenly_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.25)(torch.ones(50_001, 4))
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.25] * 4, abs=0.01)
    assert Dropout(0.25).eval()(dropped) is dropped


@pytest.mark.parametrize("copies", [True, False])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_written_out_gradient_is_autograds(copies, smoothing):
    torch.manual_seed(0)
    # Six words. The first source holds word 4 twice and an unknown word, of extended id 7.
    copy_ids = torch.tensor([[4, 7, 4], [5, PAD, PAD]]) if copies else None
    targets = torch.tensor([[4, 7 if copies else 3, 2], [3, 2, PAD]])
    free = torch.randn(2, 3, 6 + 3 * copies, requires_grad=True)
    scores = free.clone()
    if copies:
        scores[1, :, 7:] = -torch.inf
    actions, counts = scores.log_softmax(-1), targets != PAD
    nll = -target_log_probs(actions, copy_ids, targets)[counts].sum()
    smoothed = (1 - smoothing) * nll - smoothing * actions[..., :6].mean(-1)[counts].sum()
    ours = sequence_loss(scores, copy_ids, targets, PAD, smoothing)
    torch.testing.assert_close(
        torch.autograd.grad(2 * ours.smoothed + 3 * ours.nll, free, retain_graph=True),
        torch.autograd.grad(2 * smoothed + 3 * nll, free),
    )


@pytest.mark.parametrize("has_wide_kernel", [False, torch.backends.mkldnn.is_available()])
@pytest.mark.parametrize("has_gradient", [False, True])
def test_one_step_is_torchs_lstm(has_wide_kernel, has_gradient, monkeypatch):
    monkeypatch.setattr(layers, "_HAS_WIDE_KERNEL", has_wide_kernel)
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(7, 5, batch_first=True)
    with torch.set_grad_enabled(has_gradient):
        step = stepping(lstm)
        assert step is not lstm
        for rows in (10, 3):
            given = 3 * torch.randn(rows, 1, 7), (torch.randn(1, rows, 5), torch.randn(1, rows, 5))
            torch.testing.assert_close(step(*given), lstm(*given))


def test_attention_from_its_memory_is_luongs_equation():
    torch.manual_seed(0)
    attention = LuongAttention(3, 4, 5, normalised=False)
    queries, states = torch.randn(1, 2, 3), torch.randn(1, 6, 4)
    memory = attention.memory(states, torch.arange(6)[None] == 5, is_fixed=False)
    context = (attention.query(queries) @ states[:, :5].mT).softmax(-1) @ states[:, :5]
    wanted = attention.output(torch.cat([context, queries], dim=-1)).tanh()
    torch.testing.assert_close(attention(queries, memory).output, wanted)


@pytest.mark.parametrize("rows", [[1, 1, 3, 2], [3, 2]], ids=["within beams", "a sentence ends"])
@pytest.mark.parametrize(
    "kind",
    [
        {"copy": "span"},
        {"copy": "attention"},
        {"copy": "none"},
        {},
        {"input_feeding": True},
        {"layers": 2},
    ],
    ids=str,
)
@torch.no_grad()
def test_beams_that_share_a_source_score_as_rows_with_their_own(rows, kind):
    torch.manual_seed(0)
    shape, rows = DecoderShape(4, 3, 5, 6, **kind), torch.tensor(rows)
    symbols = Symbols(PAD, 2, slots=[0, 0, 0, 0, 1, 2], has_word=[False] * 4 + [True] * 2)
    is_span = shape.copy == "span"
    decoder = (SpanDecoder(shape, symbols) if is_span else CopyDecoder(shape, 6, PAD, 3)).eval()
    for weight in decoder.parameters():
        weight.normal_()  # A new tagger has no say.
    ids = torch.tensor([[4, 7, 4, PAD], [5, 4, 8, 5]])
    padding, copy_ids = ids == PAD, None if shape.copy == "none" else ids
    sources = Encoding(torch.randn(2, 4, 4), torch.randn(2, 4), padding, padding, copy_ids)
    previous = torch.tensor([[4, 6], [7, 7], [5, 7], [6, 6]]) % (6 if copy_ids is None else 10)
    state = decoder(previous[:, :1], sources).state.reorder(rows)
    stepped = decoder(previous[rows], sources, state)
    whole = decoder(previous, sources.select(torch.tensor([0, 0, 1, 1])))
    for name in ["scores", "attention_scores", *["disagreement"] * is_span]:
        wanted = getattr(whole, name)[rows, 1:]
        torch.testing.assert_close(getattr(stepped, name), wanted, atol=1e-4, rtol=1e-4)


def test_the_fused_optimizer_scales_clips_and_steps_as_fairseqs_does():
    def trained(kind):
        torch.manual_seed(0)
        weights = [torch.nn.Parameter(torch.randn(size)) for size in [(3, 4), (5,)]]
        settings = Namespace(lr=[0.1], adam_betas="0.9,0.98", adam_eps=1e-8, weight_decay=0.05)
        settings.fp16_adam_stats = False
        optimizer, norms = kind(settings, weights), []
        for scale in (0.01, 10, torch.tensor([1.0])):
            optimizer.zero_grad()
            optimizer.backward(sum((weight**2).sum() for weight in weights))
            optimizer.multiply_grads(scale)
            norms.append(optimizer.clip_grad_norm(1))
            optimizer.step()
        return weights, norms

    torch.testing.assert_close(trained(FusedAdam), trained(FairseqAdam), atol=1e-4, rtol=1e-4)
