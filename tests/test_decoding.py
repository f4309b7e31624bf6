"""fairseq-generate and fairseq-interactive, with no step before or after."""

from functools import partial
from itertools import pairwise

import pytest
import torch
from commands import TRAIN, binarize, run_fairseq, write
from fairseq import hub_utils
from toy import MARKED, MARKED_SHAPES, UNSEEN, toy_rows

import fairseq_para
from fairseq_para.text.tokens import letters

SOURCES, TARGETS = map(list, zip(*UNSEEN, strict=True))


@pytest.fixture(scope="module")
def generate(data_bin, trained):
    def generate(*flags, path=trained, data=data_bin):
        return run_fairseq("generate", data, "--path", path, "--cpu", "--num-workers", 0, *flags)

    return generate


@pytest.fixture(scope="module")
def plain(generate):
    return generate().ok()


@pytest.mark.quick
def test_unseen_words_are_copied_and_printed_as_themselves(plain):
    assert (plain.best("S"), plain.best("T"), plain.best("D")) == (SOURCES, TARGETS, TARGETS)


def test_fairseqs_hub_gets_attention_without_asking(data_bin, trained):
    loaded = hub_utils.from_pretrained(str(trained.parent), trained.name, str(data_bin))
    hub = hub_utils.GeneratorHubInterface(loaded["args"], loaded["task"], loaded["models"])
    best = hub.generate(hub.encode(SOURCES[0]))[0]
    assert hub.decode(best["tokens"]) == TARGETS[0]
    assert best["attention"].shape == (len(SOURCES[0].split()) + 1, len(best["tokens"]))


def test_a_name_of_several_tokens_is_copied_whole_and_counts_as_its_words(generate, tmp_path):
    splits = {"train": toy_rows(80, 1, MARKED_SHAPES), "valid": MARKED, "test": MARKED}
    data, (sources, targets) = binarize(tmp_path, **splits), map(list, zip(*MARKED, strict=True))
    flags = ["--target-names", "spans", "--max-epoch", 10, "--save-dir", tmp_path]
    flags += ["--validate-interval", 10, "--save-interval", 10]
    run_fairseq("train", data, *TRAIN, *flags).ok()
    path = tmp_path / "checkpoint_best.pt"
    for more in ([], ["--score-reference"]):
        result = generate("--print-alignment", *more, path=path, data=data).ok()
        assert [*map(result.best, "STD")] == [sources, targets, targets]
        assert "BLEU4 = 100.00" in result.out
        for target, scores, links in zip(targets, *map(result.best, "PA"), strict=True):
            assert len(target.split()) == len(scores.split()) - 1 == len(links.split())
        for source, target, links in zip(sources, targets, result.best("A"), strict=True):
            read, written = ([letters(x) for x in text.split()] for text in (source, target))
            aligned = [read[int(link.split("-")[0])] for link in links.split()]
            names = [place for place, word in enumerate(written) if word in {*read} - {"call"}]
            assert names
            assert [aligned[place] for place in names] == [written[place] for place in names]
    assert fairseq_para.load(path).predict(sources) == targets


def test_the_closing_bleu_line_counts_words(plain):
    words = len(" ".join(TARGETS).split())
    assert "BLEU4 = 100.00" in plain.out
    assert f"syslen={words}, reflen={words})" in plain.out


def test_one_unseen_word_is_not_scored_as_another(generate, data_bin, tmp_path):
    dictionaries = ["--srcdict", data_bin / "dict.x.txt", "--tgtdict", data_bin / "dict.y.txt"]
    data = binarize(tmp_path, *dictionaries, test=[("call Cy", "( call ( person Di ) )")])
    # Six of seven words match, and four of six bigrams.
    assert ", 85.7/66.7/" in generate(data=data).ok().out


def test_interactive_answers_each_line_in_order(data_bin, trained, tmp_path):
    lines = write(tmp_path / "input", [SOURCES[0], "", *SOURCES[1:]])
    flags = ["--input", lines, "--buffer-size", 4, "--batch-size", 2, "--print-alignment"]
    outputs = run_fairseq("interactive", data_bin, "--path", trained, *flags).ok().best()
    assert [outputs[0], *outputs[2:]] == TARGETS


@pytest.mark.parametrize("flags", [["--batch-size", 1], ["--score-reference"], "ensemble"], ids=str)
def test_equivalent_ways_give_the_same_text_and_scores(generate, plain, trained, flags):
    result = generate(path=f"{trained}:{trained}") if flags == "ensemble" else generate(*flags)
    assert result.ok().best() == TARGETS
    assert result.scores() == pytest.approx(plain.scores(), abs=1e-5)


@pytest.mark.parametrize(
    "flags",
    [
        ["--fp16"],
        ["--beam", 50],
        ["--sampling", "--sampling-topk", 1, "--beam", 2, "--nbest", 2],
        ["--sampling", "--sampling-topp", 0.3, "--temperature", 0.5, "--beam", 1],
        ["--diverse-beam-groups", 2, "--beam", 4],
        ["--diversity-rate", 0.1],
        ["--post-process", "--unkpen", 1, "--unnormalized"],
        ["--scoring", "sacrebleu", "--tokenizer", "space"],
    ],
    ids=str,
)
def test_other_searches_copy_too(generate, flags):
    assert generate(*flags).ok().best() == TARGETS


def test_a_wide_beam_lists_each_text_once_and_only_real_words(generate):
    for beam in generate("--beam", 50, "--nbest", 50, "--unconstrained").ok().lines("H"):
        assert len({text for _, text in beam}) == len(beam) > 25
        assert not any("madeupword" in text for _, text in beam)


def test_n_best_is_ranked_and_scored_by_word(generate):
    result = generate("--nbest", 3).ok()
    for beam, token_scores in zip(result.lines("H"), result.lines("P"), strict=True):
        scores = [float(score) for score, _ in beam]
        assert len({text for _, text in beam}) == 3
        assert scores == sorted(scores, reverse=True)
        for (score, text), (line,) in zip(beam, token_scores, strict=True):
            values = [*map(float, line.split())]
            assert len(values) == len(text.split()) + 1
            assert sum(values) / len(values) == pytest.approx(float(score), abs=1e-3)


@pytest.mark.parametrize(
    ("flags", "allowed"),
    [
        (["--max-len-b", 3], lambda source: range(1, 4)),
        (["--max-len-b", 3, "--sampling", "--beam", 5, "--nbest", 5], lambda source: range(1, 4)),
        (
            ["--max-len-b", 4, "--sampling", "--beam", 1, "--temperature", 0.02],
            lambda source: range(1, 5),
        ),
        (["--min-len", 14, "--max-len-b", 15], lambda source: (14, 15)),
        (["--max-len-a", 1, "--max-len-b", 0], lambda source: range(1, source + 2)),
        (["--match-source-len"], lambda source: (source,)),
    ],
)
def test_length_limits_count_tokens_and_not_phrases(generate, flags, allowed):
    found = generate(*flags, "--unconstrained").ok().lines("H")
    for source, beam in zip(SOURCES, found, strict=True):
        assert all(len(text.split()) in allowed(len(source.split())) for _, text in beam)


@pytest.mark.parametrize("flags", [[], ["--score-reference"]], ids=str)
def test_alignments_have_a_place_for_each_word(generate, flags):
    hard = generate("--print-alignment", *flags).ok().best("A")
    soft = generate("--print-alignment", "soft", *flags).ok().best("A")
    for source, target, links, weights in zip(SOURCES, TARGETS, hard, soft, strict=True):
        rows = torch.tensor([[*map(float, row.split(","))] for row in weights.split()])
        assert rows.shape == (len(target.split()) + 1, len(source.split()) + 1)
        assert rows.sum(1).tolist() == pytest.approx([1] * len(rows), abs=1e-4)
        positions = rows[:-1, :-1].argmax(1).tolist()
        assert links.split() == [f"{position}-{word}" for word, position in enumerate(positions)]


@pytest.mark.parametrize(
    "flags",
    [
        ["--constraints"],
        ["--replace-unk"],
        ["--prefix-size", 1],
        ["--no-repeat-ngram-size", 2],
        ["--print-step"],
        ["--retain-dropout"],
        ["--min-len", 300],
        ["--sampling"],
        ["--beam", 0],
        ["--sampling-topk", 3],
        ["--diverse-beam-groups", 2],
    ],
    ids=str,
)
def test_other_flags_are_refused_in_one_line(generate, flags):
    assert flags[0] in generate(*flags).refusal()


def test_without_shortening_token_flags_work_but_ensembles_do_not_mix(
    generate, data_bin, trained, tmp_path
):
    flags = ["--no-shorten-targets", "--max-update", 1, "--save-dir", tmp_path]
    run_fairseq("train", data_bin, *TRAIN, *flags).ok()
    path = tmp_path / "checkpoint_last.pt"
    assert "" in generate("--max-len-b", 9, path=path).ok().best()
    generate = partial(generate, "--unconstrained")
    outputs = generate("--prefix-size", 5, "--max-len-b", 6, path=path).ok().best()
    assert [output.split()[:5] for output in outputs] == [target.split()[:5] for target in TARGETS]
    for output in generate("--no-repeat-ngram-size", 2, "--max-len-b", 9, path=path).ok().best():
        assert len(set(pairwise(output.split()))) == len(output.split()) - 1
    assert (
        len(generate("--prefix-size", 9, "--max-len-a", 1, "--max-len-b", 0, path=path).ok().best())
        == 6
    )
    assert "ensemble" in generate(path=f"{trained}:{path}").refusal()


def test_a_data_bin_with_other_dictionaries_gives_the_same_outputs(generate, plain, tmp_path):
    other = generate(data=binarize(tmp_path, train=toy_rows(2, seed=9), test=UNSEEN)).ok()
    assert (other.best(), other.scores()) == (TARGETS, plain.scores())


def test_another_task_is_refused(data_bin, trained):
    forgot_task = run_fairseq(
        "generate", data_bin, "--path", trained, plugin=["--user-dir", "fairseq_para"]
    )
    assert "--task paraphrase_multitask" in forgot_task.refusal()


@pytest.mark.quick
def test_a_checkpoint_loads_alone(trained):
    assert fairseq_para.load(trained).predict(["", *SOURCES]) == ["", *TARGETS]


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_loading_a_checkpoint_runs_no_code(generate, trained, tmp_path):
    state = torch.load(trained) | {"extra": RunsCode(tmp_path / "ran")}
    torch.save(state, tmp_path / "bad.pt")
    with pytest.raises(fairseq_para.InputError, match=r"bad\.pt"):
        fairseq_para.load(tmp_path / "bad.pt")
    assert generate(path=tmp_path / "bad.pt").status != 0
    assert not (tmp_path / "ran").exists()
