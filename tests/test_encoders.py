"""Word vectors, GRAN, BERT and pretrained features."""

import gzip
import json
import shutil

import pytest
import torch
from commands import JOINT, TINY, TRAIN, inline, run_fairseq, train_on_two_workers, write
from toy import UNSEEN, toy_rows

import fairseq_para
from fairseq_para.datasets.vectors import read_vectors
from fairseq_para.errors import InputError
from fairseq_para.modules.char_ngrams import CharNgrams, gram_hashes, grams_of, stack_grams
from fairseq_para.patches.checkpoints import read_checkpoint
from fairseq_para.pretrained.encoder import PretrainedEncoder, download, rebuild

GLOVE = ["call 1 0 0", "ring 0 2 0", "call me 9 9 9", "unused 0 0 3"]
WANTED = {"call": [1, 0, 0], "Ring": [0, 2, 0]}


def test_every_published_form_of_vectors_reads_alike(tmp_path):
    from gensim.models import KeyedVectors

    stored = KeyedVectors(3)
    stored.add_vectors(["call", "ring"], [*WANTED.values()])
    stored.save_word2vec_format(str(tmp_path / "v.bin.gz"), binary=True)
    word2vec = "\ufeff4 3\r\n" + " \r\n".join(GLOVE)
    (tmp_path / "v.gz").write_bytes(gzip.compress(word2vec.encode()))
    for path in (write(tmp_path / "glove", GLOVE), tmp_path / "v.gz", tmp_path / "v.bin.gz"):
        assert read_vectors(path, ["call", "Ring", "absent"]) == WANTED


@pytest.mark.parametrize("line", ["ring 1 2", "ring 1 nan 3", "ring 1 2 3 4", "ring"])
def test_a_bad_vector_is_refused_with_its_line(tmp_path, line):
    with pytest.raises(InputError, match="v, line 2: not a word and 3 finite numbers"):
        read_vectors(write(tmp_path / "v", [GLOVE[0], line]), ["ring"])


def test_embeddings_start_from_a_file_that_is_not_needed_again(data_bin, tmp_path):
    vectors = write(tmp_path / "glove", GLOVE)
    flags = [*TRAIN, "--encoder-embed-path", vectors, "--save-dir", tmp_path, "--lr", 1e-9]
    assert "2 of " in run_fairseq("train", data_bin, *flags, "--max-update", 1).ok().out
    vectors.unlink()
    run_fairseq("train", data_bin, *flags, "--max-update", 2).ok()
    state = read_checkpoint(tmp_path / "checkpoint_last.pt")
    row = 4 + state["task_state"]["source_words"].index("ring")
    scaled = [0, 2 * 0.3 / (5 / 6) ** 0.5, 0]
    assert state["model"]["encoder.embedding.weight"][row].tolist() == pytest.approx(
        scaled, abs=1e-5
    )
    assert (
        "glove" in run_fairseq("train", data_bin, *flags, "--save-dir", tmp_path / "new").refusal()
    )


def test_word2vec_puts_words_with_like_neighbours_together(data_bin, tmp_path):
    flags = [*TRAIN, "--encoder-embed-word2vec", "--lr", 1e-9, "--max-update", 1]
    run_fairseq("train", data_bin, *flags, "--save-dir", tmp_path).ok()
    state = read_checkpoint(tmp_path / "checkpoint_last.pt")
    words, embedding = (
        state["task_state"]["source_words"],
        state["model"]["encoder.embedding.weight"],
    )
    please, ring, money = (embedding[4 + words.index(x)] for x in ("please", "ring", "money"))
    assert please.dot(ring) / ring.norm() > 0.2 * please.norm() + please.dot(money) / money.norm()


def test_spelling_ignores_case_and_shares_letters():
    assert gram_hashes("Ab") == gram_hashes("ab")
    torch.manual_seed(0)
    hidden = torch.tensor([[False, False, False, True, False]])
    (vectors,) = CharNgrams(4096, 64)(
        grams_of([["medication", "medications", "history", "hidden"]]), hidden
    )
    assert torch.cosine_similarity(vectors[0], vectors[1:3]).tolist() == pytest.approx(
        [0.8, 0], abs=0.25
    )
    assert not vectors[3:].any()


def test_two_batches_of_grams_stack_as_one():
    spelling, hidden = CharNgrams(64, 4), torch.zeros(3, 4, dtype=torch.bool)
    stacked = stack_grams(grams_of([["a", "b"], ["c"]]), grams_of([["b", "d", "a"]]))
    torch.testing.assert_close(
        spelling(stacked, hidden), spelling(grams_of([["a", "b"], ["c"], ["b", "d", "a"]]), hidden)
    )


def test_a_word_is_the_mean_of_its_pieces_and_a_frozen_encoder_runs_once(nli):
    network, files = download(str(nli))
    encoder, calls = PretrainedEncoder(network, files, 0).train(), []
    (pieces,) = network(
        torch.tensor([[2, 8, 7, 9, 3]])
    ).last_hidden_state  # [CLS] dog ##s cat [SEP]
    network.register_forward_hook(lambda *_: calls.append(1))
    expected = torch.stack([pieces[1:3].mean(0), pieces[3], pieces.mean(0)])
    for texts in (["dogs cat", "a b c d"], ["dogs cat"]):
        torch.testing.assert_close(encoder(texts)[0, :3], expected, atol=2e-3, rtol=2e-3)
    assert len(calls) == 1
    assert encoder(["dog " * 600]).isfinite().all()


def test_a_tuned_encoder_moves_at_its_share_of_the_learning_rate(nli):
    def change_in_output(lr_scale, rate):
        encoder = PretrainedEncoder(*download(str(nli)), lr_scale).eval()
        before = encoder(["dog cat"])
        before[..., 0].sum().backward()
        trained = [weight for weight in encoder.parameters() if weight.requires_grad]
        torch.optim.AdamW(trained, lr=rate, weight_decay=0.5, eps=1e-4 * lr_scale).step()
        return encoder(["dog cat"]) - before

    slow = change_in_output(lr_scale=0.01, rate=0.5)
    assert slow.abs().max() > 0.01
    torch.testing.assert_close(slow, change_in_output(lr_scale=0.5, rate=0.01), atol=1e-3, rtol=0)


def test_a_stored_configuration_cannot_name_code(nli):
    _, files = download(str(nli))
    config = json.loads(files["config"]) | {"attn_implementation": "a/b", "auto_map": {"x": "y"}}
    network = rebuild({"config": json.dumps(config)})
    assert network.config._attn_implementation == "sdpa"
    assert not getattr(network.config, "auto_map", None)


@pytest.mark.parametrize("kind", ["features", "gran", "bert"])
def test_each_encoder_trains_with_the_losses_and_loads_alone(kind, data_bin, nli, tmp_path):
    copy = shutil.copytree(nli, tmp_path / "pretrained")
    pretraining = ["--encoder-type", kind, "--encoder-pretraining-updates", 39]
    flags = {
        "features": ["--pretrained-encoder", copy],
        "gran": pretraining,
        "bert": [*pretraining, "--pretrained-encoder", copy, "--pretrained-lr-scale", 0.5],
    }[kind]
    flags += [
        *TRAIN,
        *JOINT,
        "--save-dir",
        tmp_path,
        "--validate-interval",
        50,
        "--save-interval",
        50,
    ]
    first = run_fairseq("train", data_bin, *flags, "--max-update", 52).ok()
    if kind != "features":
        losses = first.curve("train_pretraining_loss")
        assert len(losses) == 3
        assert losses[-1] < losses[0]
        assert len(first.curve("train_target_loss")) == 1
    shutil.rmtree(copy)
    run_fairseq("train", data_bin, *flags, "--max-update", 160).ok()
    source, target = UNSEEN[0]
    assert fairseq_para.load(tmp_path / "checkpoint_last.pt").predict([source]) == [target]


def test_fit_fine_tunes_an_encoder_that_its_folder_no_longer_needs(nli, tmp_path):
    copy, out = shutil.copytree(nli, tmp_path / "pretrained"), tmp_path / "model"
    rows = write(tmp_path / "rows.tsv", map("\t".join, toy_rows(40, seed=1)))
    flags = ["--", *TINY, "--max-update", 160, "--validate-interval", 50]
    inline("fit", "--train", rows, "--encoder", copy, "--out", out, *flags).ok()
    shutil.rmtree(copy)
    source, target = UNSEEN[0]
    assert fairseq_para.load(out).predict([source]) == [target]
    weights = read_checkpoint(out / "checkpoint_best.pt")["model"]
    assert weights["encoder.pretrained.changes.0"].any()


def test_two_workers_pretrain_and_contrast(data_bin, nli, tmp_path):
    flags = ["--encoder-type", "bert", "--pretrained-encoder", nli, "--para-contrast-weight", 1]
    flags += ["--encoder-pretraining-updates", 2, "--max-update", 4, "--save-dir", tmp_path]
    result = train_on_two_workers(data_bin, *TRAIN, *flags).ok()
    assert result.curve("train_pretraining_loss")
    assert result.curve("train_contrast_loss")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--encoder-type", "bert"], "need --pretrained-encoder"),
        (["--pretrained-encoder", "."], "give --pretrained-encoder a local folder"),
        (["--encoder-embed-word2vec", "--encoder-embed-path", "x"], "choose one of"),
        (["--para-contrast-temperature", 0], "must be above 0"),
    ],
)
def test_flags_that_cannot_work_are_refused(data_bin, flags, message, tmp_path):
    assert (
        message in run_fairseq("train", data_bin, *TRAIN, *flags, "--save-dir", tmp_path).refusal()
    )
