"""A pretrained generator: its scores, its text, and the commands that train and use it."""

import shutil
from argparse import Namespace

import pytest
import torch
from commands import OPTIMISE, PARAPHRASING, TINY, inline, run, run_fairseq, write
from hypothesis import given
from hypothesis import strategies as st
from toy_generators import tiny_bart, tiny_t5
from toy_pairs import toy_answers, toy_pairs, write_pairs
from transformers import AutoModelForSeq2SeqLM, BertConfig

import fairseq_para
from fairseq_para.codec.pieces import PieceCodec
from fairseq_para.data.model_task import ModelTask
from fairseq_para.data.pieces import PieceIndexer
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.models.para_pretrained import ParaPretrained
from fairseq_para.patches.checkpoints import read_checkpoint
from fairseq_para.pretrained import choices
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.pretrained.files import tokenizer_file
from fairseq_para.pretrained.loading import from_pretrained
from fairseq_para.pretrained.precision import EXACT_VARIABLE
from fairseq_para.text.style import plain, styled

SOURCE, TARGET = "The small dog of Quz is near a lake.", "The dog of Quz is by a lake."


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return tiny_t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="module", params=["T5", "BART"])
def generator(request, t5, tmp_path_factory):
    return t5 if request.param == "T5" else tiny_bart(tmp_path_factory.mktemp("bart"))


def indexer_of(name):
    pieces = PieceCodec(tokenizer_file(ModelChoice(str(name), "")))
    return PieceIndexer(pieces.also_writing([(SOURCE, TARGET)], commonest=12), aware=True)


@pytest.fixture(scope="module")
def indexer(generator):
    return indexer_of(generator)


def built(name, indexer, files=None):
    args = Namespace(pretrained_generator=str(name), dropout=None)
    return ParaPretrained.build_model(args, ModelTask(indexer, files)).eval()


@torch.no_grad()
def check_scores_against_transformers(name, indexer):
    first = built(name, indexer)
    model = built("nowhere", indexer, first.pretrained_files)
    model.load_state_dict(first.state_dict())
    sources = [indexer.request(SOURCE, "forward"), indexer.request(SOURCE * 2, "reverse")]
    batch = indexer.batch(sources, [indexer.request(TARGET)] * 2)
    ours = model(**batch["net_input"])[0][0].gather(1, batch["target"][0, :, None])

    encode = indexer.pieces.tokenizer.encode
    source = torch.tensor([encode(f"summarize: {plain(SOURCE)}").ids])
    target = torch.tensor([encode(f" {plain(TARGET)}").ids])
    logits = AutoModelForSeq2SeqLM.from_pretrained(name)(input_ids=source, labels=target).logits
    theirs = logits[0].gather(1, target.T)[len(indexer.opening) :]
    assert batch["target"].max() >= len(indexer.target)  # Some pieces are copied.
    torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=1e-3)


def test_a_rebuilt_model_scores_each_piece_as_transformers_does(generator, indexer, monkeypatch):
    monkeypatch.setenv(EXACT_VARIABLE, "1")
    check_scores_against_transformers(generator, indexer)


def test_so_does_flan_whose_output_layer_is_its_own(real_data, monkeypatch):
    monkeypatch.setenv(EXACT_VARIABLE, "1")
    check_scores_against_transformers("google/flan-t5-small", indexer_of("google/flan-t5-small"))


@pytest.mark.parametrize("search", [{"beam": 3}, {"beam": 3, "sampling": True}])
def test_a_search_gives_its_outputs_the_scores_that_training_would(
    generator, indexer, search, monkeypatch
):
    monkeypatch.setenv(EXACT_VARIABLE, "1")
    model, flags = built(generator, indexer), Namespace(**search, max_len_a=0.5, max_len_b=1)
    sources = [
        indexer.request(text, "reverse") for text in (SOURCE, "a dog", "The old Cat is near")
    ]
    for source, beam in zip(
        sources, TokenGenerator([model], indexer, flags).decode(sources), strict=True
    ):
        for found in beam:
            batch = indexer.batch([source], [found.tokens])
            steps = model(**batch["net_input"])[0].log_softmax(-1)[0].gather(1, batch["target"].T)
            assert steps[:-1, 0].tolist() == pytest.approx(found.log_probs[:-1], abs=1e-3, rel=1e-3)


@given(
    st.lists(st.sampled_from(["The", "Dvořák", "5²", "</s>", "{x}", "😀", "dog,", "ô"]), min_size=1)
)
def test_any_text_survives_being_copied(indexer, words):
    source = indexer.request(" ".join(words) + ".", "equivalent")
    tokens = indexer.batch([source], [source])["target"][0, :-1].tolist()
    copied = [piece for pieces in indexer.reader(tokens, source) for piece in pieces]
    assert indexer.codec.decode(source, copied) == source.text


def test_letters_that_the_tokenizer_lacks_can_be_told_apart(t5):
    indexer = indexer_of(t5)
    source = indexer.request("Ž ř ô Ž", "forward")
    ids = indexer.batch([source], None)["net_input"]["slot_pieces"][0, 1::2].tolist()
    assert ids[0] == ids[3]
    assert len(set(ids)) == 3


@pytest.mark.parametrize(
    ("source", "read", "written", "printed"),
    [
        ("Ann left.", "Ann left", "Ann went, sadly", "Ann went, sadly."),
        ("who wrote Dune ?", "Who wrote Dune?", "Dune's by whom?", "Dune 's by whom ?"),
        ("who wrote Dune", "Who wrote Dune?", "Who is Dune by?", "who is Dune by"),
        ("i do n't , tom .", "I don't, tom", "Tom, I can't", "tom , i ca n't ."),
        ("the pact met in Paris", "The pact met in Paris", "NATO met", "NATO met"),
        ("statins cut LDL", "Statins cut LDL", "LDL is cut by Statins", "LDL is cut by statins"),
        ("p53 binds DNA", "p53 binds DNA", "DNA is bound by p53", "DNA is bound by p53"),
        (
            "It fell . 5 % , or so .",
            "It fell. 5 %, or so",
            "It fell. 5 %, so",
            "It fell . 5 % , so .",
        ),
        ("Go to the U.S.", "Go to the U.S.", "The U.S. is where to go", "The U.S. is where to go."),
        ("iPhones sell.", "iPhones sell", "They sell!", "They sell!"),
    ],
)
def test_an_output_gets_its_sources_style(source, read, written, printed):
    assert (plain(source), styled(written, like=source)) == (read, printed)


def test_a_configuration_without_tokenizer_files_is_not_taken_for_a_tokenizer(nli, tmp_path):
    shutil.copy(nli / "config.json", tmp_path)
    with pytest.raises(fairseq_para.InputError, match="no tokenizer files"):
        from_pretrained("AutoTokenizer", ModelChoice(str(tmp_path), "--oracle"))


def test_each_default_model_is_loaded_at_its_pinned_revision(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    names = [x for key, x in vars(choices).items() if key.isupper() and isinstance(x, str)]
    for name in (name for name in names if "/" in name):
        cached, newer = tmp_path / f"models--{name.replace('/', '--')}", "f" * 40
        for layers, revision in enumerate([choices.REVISIONS[name], newer], 1):
            BertConfig(num_hidden_layers=layers).save_pretrained(cached / "snapshots" / revision)
        (cached / "refs").mkdir()
        (cached / "refs/main").write_text(newer)
        assert from_pretrained("AutoConfig", ModelChoice(name, "")).num_hidden_layers == 1


def test_the_stock_commands_train_resume_tune_and_decode(generator, pair_bin, agreeable, tmp_path):
    def train(folder, *flags):
        flags += ("--arch", "para_pretrained", "--save-dir", tmp_path / folder)
        return run_fairseq("train", pair_bin, *OPTIMISE, *flags, plugin=PARAPHRASING).ok()

    first = ["--pretrained-generator", generator, "--optimizer", "para_adam"]
    first += ["--fp16", "--fp16-no-flatten-grads", "--fp16-init-scale", 1]
    before = train("a", *first, "--max-epoch", 1).curve("valid_loss")
    assert train("a", *first, "--max-epoch", 3).curve("valid_loss")[-1] < before[0]
    start = ["--finetune-from-model", tmp_path / "a/checkpoint_best.pt"]
    rewards = ["--criterion", "erap", "--erap-oracle", agreeable, "--erap-similarity-weight", 0]
    train("b", *start, *rewards, "--max-update", 2)
    old, new = (read_checkpoint(tmp_path / x)["model"] for x in (start[1], "b/checkpoint_last.pt"))
    queries = [name for name in old if name.endswith((".q.weight", ".q_proj.weight"))]
    assert queries
    assert not any(old[name].equal(new[name]) for name in queries)
    path = ["--path", tmp_path / "b/checkpoint_last.pt", "--max-len-b", 20]
    full, half, forced = (
        run_fairseq("generate", pair_bin, *path, *flags, plugin=PARAPHRASING).ok()
        for flags in ([], ["--fp16", "--cpu"], ["--score-reference"])
    )
    assert half.scores() == pytest.approx(full.scores(), abs=0.1)
    assert forced.best() == [pair.target for pair in toy_pairs(3, seed=2)]
    assert all(-10 < score < 0 for score in forced.scores())
    typed = ["--input", write(tmp_path / "in", [f"{SOURCE}\tforward", ""])]
    assert run_fairseq("interactive", pair_bin, *path, *typed, plugin=PARAPHRASING).ok().best()[0]
    wrong = [pair_bin, *OPTIMISE, "--arch", "para_lstm", *start, "--save-dir", tmp_path / "c"]
    assert (
        "needs --arch para_pretrained"
        in run_fairseq("train", *wrong, plugin=PARAPHRASING).refusal()
    )


def test_a_fitted_folder_needs_no_other_file_and_starts_the_next(t5, agreeable, tmp_path):
    pairs = toy_answers("The small goat of the barn is near a lake.")
    start, out = shutil.copytree(t5, tmp_path / "t5"), tmp_path / "out"
    fit = ["fit-paraphraser", "--oracle", agreeable, "--similarity-model", agreeable]
    first = [*fit, "--train", write_pairs(tmp_path / "pairs", pairs), "--start", start]
    length = ["--", "--max-update", 150, "--lr", 0.01, "--dropout", 0, "--validate-interval", 150]
    inline(*first, "--out", out, "--reward-updates", 1, *length, "--save-interval", 150).ok()
    assert [path.name for path in out.rglob("*.pt")] == ["checkpoint_best.pt"] * 2
    shutil.rmtree(start)
    moved = out.rename(tmp_path / "moved")
    command = ["fairseq-para", "paraphrase", moved, "--relation", "equivalent", "--min-change", 0]
    done = run(*command, stdin=f"{pairs[0].source}\n{'a ' * 600}", env={"HF_HUB_OFFLINE": "1"})
    assert done.ok().out == f"{pairs[0].target}\n\n"

    second = [*fit, "--train", write_pairs(tmp_path / "more", toy_pairs(2, 1)), "--start", moved]
    assert "same folder" in inline(*second, "--out", moved).refusal()
    inline(*second, "--out", out, "--reward-updates", 0, "--", "--max-update", 1, "--lr", 0).ok()
    assert fairseq_para.load(out).paraphrase([pairs[1].source], "forward", fast=True) == [
        pairs[1].target
    ]


def test_an_lstm_folder_starts_the_next_with_its_own_words_and_shape(tmp_path):
    fit = ["fit-paraphraser", "--reward-updates", 0, "--train"]
    first, second = (write_pairs(tmp_path / str(n), toy_pairs(2, n)) for n in (1, 2))
    shape = [*TINY, "--input-feeding", "--copy-attention", "attention"]
    inline(*fit, first, "--out", tmp_path / "a", "--", *shape, "--max-update", 1).ok()
    start = ["--start", tmp_path / "a"]
    inline(*fit, second, "--out", tmp_path / "b", *start, "--", "--max-update", 1).ok()
    words = [(tmp_path / name / "data-bin/dict.src.txt").read_text() for name in "ab"]
    assert words[0] == words[1]
    built = read_checkpoint(tmp_path / "b/checkpoint_best.pt")["cfg"].model
    assert (built.input_feeding, built.copy_attention) == (True, "attention")


def test_what_cannot_be_started_from_is_refused(nli, tmp_path):
    pairs = write_pairs(tmp_path / "pairs", toy_pairs(1, 1))
    fit = ["fit-paraphraser", "--train", pairs, "--out", tmp_path / "out", "--start"]
    assert "needs an encoder-decoder" in inline(*fit, nli).refusal()
    assert "is a file" in inline(*fit, pairs).refusal()
