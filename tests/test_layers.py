"""What was made faster gives the numbers of what it replaces."""

from argparse import Namespace

import pytest
import torch
from fairseq.optim.adam import FairseqAdam

from fairseq_para.modules import layers
from fairseq_para.modules.copying import target_log_probs
from fairseq_para.modules.decoder import CopyDecoder, DecoderShape
from fairseq_para.modules.encoder import Encoding
from fairseq_para.modules.layers import Dropout, Linear
from fairseq_para.modules.losses import sequence_loss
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


@pytest.mark.parametrize("rows", [[1, 1, 3, 2], [3, 2]], ids=["within beams", "a sentence ends"])
def test_a_search_moves_copynets_keys_only_when_a_sentence_ends(rows):
    torch.manual_seed(0)
    decoder, rows = CopyDecoder(DecoderShape(4, 3, 5, 6), 6, PAD, 3), torch.tensor(rows)
    nowhere, copy_ids = torch.zeros(2, 3, dtype=torch.bool), torch.tensor([[4, 7, 4], [5, 4, 8]])
    sources = Encoding(torch.randn(2, 3, 4), torch.randn(2, 4), nowhere, nowhere, copy_ids)
    beams = sources.select(torch.tensor([0, 0, 1, 1]))
    previous = torch.tensor([[4, 5], [7, 4], [5, 8], [8, 2]])
    state = decoder(previous[:, :1], beams).state
    moved = state.reorder(rows)
    assert (moved.keys is state.keys) == (len(rows) == 4)
    torch.testing.assert_close(
        decoder(previous[rows, 1:], beams.select(rows), moved).scores,
        decoder(previous, beams).scores[rows, 1:],
    )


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
