"""fairseq-train, from a data-bin to a checkpoint."""

import pytest
import sacrebleu
import torch
from commands import JOINT, OPTIMISE, PLUGIN, TRAIN, TWO_WORKERS, binarize, run, run_fairseq, write
from toy import UNSEEN, toy_rows

import fairseq_para
from fairseq_para.tasks.paraphrase_multitask import (
    ParaphraseMultitaskConfig,
    ParaphraseMultitaskTask,
)


@pytest.fixture
def train(data_bin, tmp_path):
    def train(*flags, data=data_bin, name="run", base=TRAIN):
        return run_fairseq("train", data, *base, "--save-dir", tmp_path / name, *flags)

    return train


def weights(folder):
    return torch.load(folder / "checkpoint_last.pt")["model"]


def test_the_logged_terms_add_up_to_the_loss(train):
    result = train(*JOINT, "--label-smoothing", 0.1, "--max-update", 3, "--log-interval", 1).ok()
    terms = [result.curve(name) for name in ("target_loss", "gen_loss", "detect_loss")]
    expected = [lt + 0.5 * (lg + 2 * ld) for lt, lg, ld in zip(*terms, strict=True)]
    assert len(expected) == 3
    assert result.curve("loss") == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize(
    "flags",
    [["--copy-attention", "attention"], ["--input-feeding"], ["--memory-efficient-fp16"]],
    ids=str,
)
def test_a_tiny_model_learns_to_copy_unseen_words(train, flags):
    length = ["--max-epoch", 10, "--validate-interval", 10, "--save-interval", 10]
    assert train(*length, *flags).ok().curve("valid_exact_match") == [100]


def test_without_copying_no_unseen_name_is_right(train):
    result = train("--max-epoch", 6, "--copy-attention", "none", "--word-dropout", 0).ok()
    assert set(result.curve("valid_exact_match")) == {0}


def test_the_joint_loss_falls_in_half_precision(train):
    flags = ["--fp16", "--fp16-no-flatten-grads", "--label-smoothing", 0.1, "--max-epoch", 3]
    result = train(*JOINT, *flags).ok()
    for term in ("train_target_loss", "train_gen_loss", "train_detect_loss"):
        assert result.curve(term)[-1] < result.curve(term)[0]


def test_validation_scores_equal_those_of_the_outputs_and_stop_training(train, tmp_path):
    metric = ["--best-checkpoint-metric", "bleu", "--maximize-best-checkpoint-metric"]
    result = train("--eval-bleu", *metric, "--max-epoch", 2, "--batch-size-valid", 3).ok()
    sources, targets = zip(*toy_rows(4, seed=2), strict=True)
    outputs = fairseq_para.load(tmp_path / "run").predict(sources, beam=1)
    bleu = sacrebleu.corpus_bleu(outputs, [targets]).score
    assert max(result.curve("valid_bleu")) == pytest.approx(bleu, abs=0.006)
    metric[1] = "exact_match"
    stopped = train(*metric, "--patience", 2, "--max-epoch", 50, "--lr", 1e-9, name="other").ok()
    assert len(stopped.curve("valid_exact_match")) == 3


@pytest.fixture(scope="module")
def unbroken(data_bin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run_fairseq("train", data_bin, *TRAIN, *JOINT, "--max-update", 30, "--save-dir", folder).ok()
    return weights(folder)


@pytest.mark.parametrize("stop", [13, 20], ids=["between epochs", "within an epoch"])
def test_resumed_equals_unbroken(train, unbroken, tmp_path, stop):
    train(*JOINT, "--max-update", stop).ok()
    assert "Loaded checkpoint" in train(*JOINT, "--max-update", 30).ok().out
    torch.testing.assert_close(weights(tmp_path / "run"), unbroken, rtol=0, atol=0)


def test_data_workers_draw_what_the_main_process_would(train, unbroken, tmp_path):
    train(*JOINT, "--max-update", 30, "--num-workers", 2).ok()
    torch.testing.assert_close(weights(tmp_path / "run"), unbroken, rtol=0, atol=0)


def test_an_earlier_checkpoint_pays_for_the_updates_that_it_lacks(train):
    flags = ["--max-update", 20, "--validate-interval-updates", 5, "--validate-interval", 100]
    result = train(*flags, "--save-interval", 100).ok()
    found = zip(*map(result.curve, ("valid_exact_match", "valid_settled_match")), strict=True)
    # The validation set has 20 rows.
    handicaps = [150 / 20**0.5 * share for share in (0.75, 0.5, 0.25, 0)]
    assert [x - y for x, y in found] == pytest.approx(handicaps, abs=0.02)


def test_paraphrases_change_with_the_epoch_and_seed_alone(data_bin):
    def drawn(seed, epoch):
        config = ParaphraseMultitaskConfig(data=str(data_bin), seed=seed, train_subset="train")
        task = ParaphraseMultitaskTask(config)
        task.load_dataset("train")
        dataset = task.dataset("train")
        dataset.set_epoch(epoch)
        return [dataset.training.paraphrases.as_stored(row) for row in range(len(dataset))]

    assert drawn(1, 1) == drawn(1, 1)
    assert drawn(1, 2) != drawn(1, 1) != drawn(2, 1)


def test_two_workers_train_when_a_batch_has_no_paraphrase(tmp_path):
    rows = [("a", "one"), ("b", "one"), *((f"c{i}", f"d{i}") for i in range(7))]
    result = run(
        *(*TWO_WORKERS, "--no-python"),
        *("fairseq-train", binarize(tmp_path, train=rows, valid=rows), *PLUGIN, *TRAIN, *JOINT),
        *("--distributed-world-size", 2, "--distributed-backend", "gloo"),
        *("--ddp-backend", "legacy_ddp", "--batch-size", 1, "--max-epoch", 3, "--eval-bleu"),
        *("--save-dir", tmp_path / "run"),
        env={"GLOO_SOCKET_IFNAME": "lo"},
    ).ok()
    losses = result.curve("train_gen_loss")
    assert len(losses) == 3
    assert losses[-1] < losses[0]


def test_fine_tuning_keeps_the_phrases_of_its_starting_model(train, data_bin, trained, tmp_path):
    dictionaries = ["--srcdict", data_bin / "dict.x.txt", "--tgtdict", data_bin / "dict.y.txt"]
    few = binarize(tmp_path, *dictionaries, train=UNSEEN[:2], valid=UNSEEN)
    result = train("--finetune-from-model", trained, "--lr", 1e-6, "--max-update", 1, data=few)
    assert result.ok().curve("valid_exact_match") == [100]


@pytest.mark.parametrize(
    "model",
    [
        ["--arch", "para_lstm_published", "--criterion", "cross_entropy"],
        ["--arch", "lstm", "--criterion", "label_smoothed_cross_entropy"],
        [
            *("--arch", "transformer", "--criterion", "paraphrase_multitask", "--lr", 1e-3),
            *("--encoder-layers", 1, "--decoder-layers", 1, "--encoder-ffn-embed-dim", 32),
        ],
    ],
    ids=lambda model: model[1],
)
def test_stock_models_and_criterions_work_in_the_task(train, data_bin, tmp_path, model):
    sizes = ["--encoder-embed-dim", 32, "--decoder-embed-dim", 32]
    losses = train("--max-epoch", 2, base=[*OPTIMISE, *model, *sizes]).ok().curve("train_loss")
    assert losses[1] < losses[0]
    flags = ["--path", tmp_path / "run/checkpoint_best.pt", "--max-len-b", 12, "--unconstrained"]
    searched = run_fairseq("generate", data_bin, *flags).ok()
    assert searched.best("T") == [row[1] for row in UNSEEN]
    assert [output.startswith(("( call (", "( pay (")) for output in searched.best()] == [True] * 6


def test_mistakes_are_refused_in_one_line(train, tmp_path):
    assert "negative" in train("--para-gen-weight", -1).refusal()
    assert "cannot smooth" in train("--criterion", "label_smoothed_cross_entropy").refusal()
    assert "needs a GPU" in train("--fp16").refusal()
    assert "dataset is empty" in train("--max-tokens", 2).refusal()
    assert "not a folder" in train(data=tmp_path / "missing").refusal()
    write(tmp_path / "t.x", "abc")
    write(tmp_path / "t.y", "wxyz")
    uneven = binarize(tmp_path, "--trainpref", tmp_path / "t")
    assert "3 sources but 4 targets" in train(data=uneven).refusal()
