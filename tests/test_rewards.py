"""The scorers, the reward and the policy gradient, on numbers that a reader can check."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_para.entailment.oracle import Oracle, Verdict
from fairseq_para.entailment.pairs import Pair
from fairseq_para.modules.policy import advantages, policy_loss, sum_steps, without_dropout
from fairseq_para.pretrained.choices import FAST_ORACLE, SIMILARITY_MODEL, ModelChoice
from fairseq_para.rewards.adversary import Adversary, penalty
from fairseq_para.rewards.diversity import diversity, rewording
from fairseq_para.rewards.lessons import lessons, scored_and_found
from fairseq_para.rewards.ranking import Draft, Ranking, rank
from fairseq_para.rewards.reward import Scorers, Scores
from fairseq_para.rewards.similarity import (
    Cloud,
    MoverScore,
    document_counts,
    mover_score,
    rescaled,
)
from fairseq_para.rewards.weights import RewardWeights


def test_moving_mass_is_exact():
    # Half of the mass stays where it is, and half crosses the unit circle.
    first = Cloud(torch.tensor([[1.0, 0]]), np.array([1.0]))
    second = Cloud(torch.tensor([[1.0, 0], [-1, 0]]), np.array([0.5, 0.5]))
    assert mover_score(first, second) == pytest.approx(1 / (1 + 0.5 * 2))
    assert [rescaled(x) for x in (1 / 3, 1 / 2, 1)] == pytest.approx([0, 0.25, 1])


def test_a_word_weighs_its_idf_and_punctuation_nothing(nli):
    counts = document_counts(["the dogs", "the cat, the cat", "the cat"])
    clouds = MoverScore(ModelChoice(str(nli), ""), counts)._clouds(["the cat, dogs lake"])
    idf = np.log([1, 4 / 4, 4 / 3, 1, 4 / 2, 1, 4 / 1, 1])  # [CLS] the cat , dog ##s lake [SEP]
    assert clouds["the cat, dogs lake"].masses == pytest.approx(idf / idf.sum())


def test_diversity_is_one_less_bleu():
    bleu = (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** (1 / 4)
    assert diversity(Pair("a b c d e", "A, b c d x")) == pytest.approx(1 - bleu)


@pytest.mark.parametrize(
    ("output", "changed"),
    [
        ("a man is cutting", 0),
        ("a man is cutting an onion in a park", 0),
        ("the old man is cutting the onion", 0),
        ("there is a man cutting an onion", 0),
        ("a man cuts", 0),
        ("a man is slicing an onion", 1 / 3),
        ("a man is slicing an onion on a board at home", 1 / 7),
        ("an onion is being cut by a man", 1),
    ],
)
def test_only_moved_and_replaced_words_count_as_rewording(output, changed):
    expected = 0.3 + 0.7 * min(1, changed / 0.25)
    assert rewording(Pair("a man is cutting an onion", output)) == pytest.approx(expected)


def test_the_reward():
    scores = Scores(consistency=0.5, similarity=0.8, diversity=0.4, rewording=0.3, adversary=0.25)
    mean = (1 + 1.6 + 0.4) / 4
    assert scores.reward(RewardWeights(1, 2, 1, 1, 2)) == pytest.approx(0.5 * 0.3 * 0.75**2 * mean)
    assert scores.reward(RewardWeights(1, 0, 0, 0, 0)) == 0.5
    assert scores.reward(RewardWeights(0, 1, 1, 0, 0)) == pytest.approx(0.6)
    assert [penalty(x) for x in (0, 1 / 3, 2 / 3, 1)] == pytest.approx([0, 0, 0.5, 1])


@pytest.mark.parametrize("weights", [RewardWeights(), *map(RewardWeights._make, np.eye(5))])
def test_tricks_earn_nothing_whichever_scorers_are_on(weights):
    class Believer:
        def verdicts(self, pairs):
            asked.extend(pairs)
            return [Verdict(1.0, True)] * len(pairs)

    asked, good = [], Pair("a dog runs", "a dog is running", "equivalent")
    tricks = [good._replace(target=x) for x in ("", "A dog runs.", "a dog dog dog runs")]
    scorers = Scorers(Believer(), lambda pairs: [0.9] * len(pairs), Adversary())
    rewards = [scores.reward(weights) for scores in scorers([good, good, *tricks])]
    assert rewards[0] == rewards[1] > 0
    assert rewards[2:] == [0, 0, 0]
    assert asked == [good]


@pytest.mark.slow
def test_with_the_real_scorers_a_rewording_earns_more_than_any_trivial_edit(real_data):
    source = "A young woman is slicing an onion in the kitchen"
    outputs = {
        "equivalent": ["In the kitchen, an onion is being sliced by a young woman", source],
        "forward": ["An onion is being cut by a woman", "A young woman is slicing an onion"],
        "reverse": [
            "In the kitchen, a red onion is being sliced by a young woman",
            f"{source} in the morning",
        ],
    }
    outputs["equivalent"].append(source.replace("A young", "The young"))
    models = ModelChoice(FAST_ORACLE, ""), ModelChoice(SIMILARITY_MODEL, "")
    scorers = Scorers.load(RewardWeights(), *models, {}, Adversary(), torch.device("cpu"))
    for relation, texts in outputs.items():
        scores = scorers([Pair(source, text, relation) for text in texts])
        real, *trivial = (x.reward(RewardWeights()) for x in scores)
        assert real > 1.2 * max(trivial), relation


def test_a_sample_teaches_the_relation_that_it_has_and_its_mirror_image(discerning):
    scorers = Scorers(Oracle(ModelChoice(str(discerning), "")), None, Adversary())
    shorter = Pair("the big dog runs", "the dog runs", "reverse")
    samples = [shorter, shorter._replace(target=shorter.source)]
    scores, found = scored_and_found(samples, scorers)
    assert max(x.reward(RewardWeights()) for x in scores) < 0.05
    assert [*found] == [forward := shorter._replace(relation="forward")]
    taught = lessons(found, samples, scorers)
    assert [*taught] == [forward, Pair("the dog runs", "the big dog runs", "reverse")]
    assert min(x.reward(RewardWeights()) for x in taught.values()) > 0.05
    # What was asked for in its own relation has had its reward already.
    assert [*lessons(found, [forward], scorers)] == [forward.turned()]


def test_the_similarity_in_a_reward_is_the_rescaled_one():
    scorers = Scorers(None, lambda pairs: [1 / 2] * len(pairs), None)
    (scores,) = scorers([Pair("a dog runs", "a dog is running", "equivalent")])
    assert scores.similarity == pytest.approx(0.25)


def ranked(drafts, score, best):
    rankings = [Ranking(best) for _ in drafts]
    rank(drafts, score, rankings, lambda pair: Scores(None, True, 1, 1, 1))
    return [ranking.best() for ranking in rankings]


@given(
    st.lists(st.lists(st.tuples(st.floats(-9, 0), st.floats(0, 1)), max_size=12)), st.integers(1, 3)
)
def test_ranking_finds_the_best_that_scoring_everything_would(inputs, best):
    def score(pairs):
        chances = [float(pair.source) for pair in pairs]
        return [Scores(confirmed=x > 0.3, consistency=x, similarity=1) for x in chances]

    drafts = [
        [Draft(Pair(str(chance), str(n)), log_prob) for n, (log_prob, chance) in enumerate(x)]
        for x in inputs
    ]
    few, many = ranked(drafts, score, best), ranked(drafts, score, 99)
    for ranking, everything in zip(few, many, strict=True):
        assert [x.merit() for x in ranking] == [x.merit() for x in everything[:best]]


def test_ranking_weighs_reward_against_probability_and_skips_hopeless_drafts():
    def score(pairs):
        asked.extend(pair.target for pair in pairs)
        return [Scores(None, x != "wrong", 1 if x == "good" else 0.4, 1, 1) for _, x, _ in pairs]

    asked, chances = [], {"wrong": 1 / 2, "poor": 1 / 4, "good": 1 / 16, "unlikely": 1 / 20}
    drafts = [Draft(Pair("", text), math.log(chance)) for text, chance in chances.items()]
    ((winner,),) = ranked([drafts], score, best=1)
    assert (winner.draft.pair.target, winner.merit()) == ("good", pytest.approx(1 / 2))
    assert asked == ["wrong", "poor", "good"]


def test_the_adversary_learns_a_set_phrase_from_outputs_alone():
    def pairs(animal):
        endings = {"equivalent": "runs", "forward": "moves", "reverse": "runs for fun"}
        return [Pair("", f"the {animal} {x}", relation) for relation, x in endings.items()]

    adversary = Adversary()
    assert adversary.chances(pairs("fox")) == pytest.approx([1 / 3] * 3)
    for animal in ["dog", "cat", "hen"] * 10:
        adversary.learn(pairs(animal))
    restored = Adversary()
    restored.load_state_dict(adversary.state_dict())
    assert min(restored.chances(pairs("fox"))) > 0.5


def test_an_advantage_is_a_reward_less_the_mean_of_the_others_in_units_of_their_spread():
    rewards = torch.tensor([[1.0, 0, 0.5], [0.3, 0.3, 0.3]])
    lead = 0.75 / (0.5 + 0.03)
    expected = [lead, -lead, 0, 0, 0, 0]
    assert advantages(rewards).flatten().tolist() == pytest.approx(expected, abs=1e-5)


def test_the_policy_loss_and_its_gradient():
    # The actions are: write <pad>, write word 1, copy word 1, and copy a padded position.
    scores = torch.tensor([[[0.5, 0.25, 0.25, 0]] * 2]).log().requires_grad_()
    anchor = torch.tensor([[[0.25, 0.25, 0.5, 0]] * 2]).log()
    steps = sum_steps(scores, anchor, torch.tensor([[1, 0]]), torch.tensor([[1, 0]]), pad=0)
    two = math.log(2)
    assert [x.item() for x in steps] == pytest.approx([-two, 1.5 * two, 0.5 * two - 0.25 * two])
    assert policy_loss(steps, torch.tensor([3.0]), 4).item() == pytest.approx(3 * two + two)
    policy_loss(steps, torch.tensor([1.0]), 0).backward()
    assert scores.grad.flatten().tolist() == pytest.approx([0.5, -0.25, -0.25, 0, 0, 0, 0, 0])


def test_samples_are_scored_without_dropout_by_an_lstm_that_can_run_backward():
    model = torch.nn.ModuleList([torch.nn.LSTM(2, 2, 2, dropout=0.5), torch.nn.Dropout()])
    with without_dropout(model):
        assert (model[0].training, model[0].dropout, model[1].training) == (True, 0, False)
    assert (model[0].dropout, model[1].training) == (0.5, True)
