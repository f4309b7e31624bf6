"""The criterion `erap`: policy gradient on the reward of `rewards.reward`."""

import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Optional, TypedDict

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor, nn

from fairseq_para.answering.limits import PARAPHRASE_LENGTH
from fairseq_para.config import flag
from fairseq_para.data.batches import Batch
from fairseq_para.data.model_task import ModelTask
from fairseq_para.data.relations import RelationIndexer
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.errors import InputError
from fairseq_para.modules.anchor import Anchor
from fairseq_para.modules.policy import advantages, policy_loss, sum_steps, without_dropout
from fairseq_para.pretrained import choices
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.registered import PARAPHRASING
from fairseq_para.rewards.adversary import Adversary
from fairseq_para.rewards.lessons import lessons, need_of_lessons, scored_and_found
from fairseq_para.rewards.reward import Scorers, Scores
from fairseq_para.rewards.weights import RewardWeights
from fairseq_para.text.source import Source

_WEIGHTS = RewardWeights()
_SCORERS = _WEIGHTS._fields
# Each figure is logged as a sum, and under `_count` as the number of things summed.
_FIGURES = ["loss", "reward", *_SCORERS, "adversary_accuracy", "confirmed", "flawed"]
_FIGURES += ["length", "entropy", "divergence"]
_Figures = dict[str, Sequence[float]]


class Tuning(TypedDict, total=False):
    """What must outlast a stop, beside the weights."""

    anchor: dict[str, Tensor] | None
    adversary: dict[str, Tensor]


# fairseq's configuration cannot read `str | None`.
# ruff: noqa: UP045
@dataclass
class ErapConfig(FairseqDataclass):
    erap_samples: int = flag(4, "samples for each input, which are each other's baseline")
    erap_temperature: float = flag(0.75, "below 1, samples are more like what a search writes")
    erap_consistency_weight: float = flag(_WEIGHTS.consistency, "weight of the oracle")
    erap_similarity_weight: float = flag(_WEIGHTS.similarity, "weight of MoverScore")
    erap_diversity_weight: float = flag(_WEIGHTS.diversity, "weight of inverse BLEU")
    erap_rewording_weight: float = flag(_WEIGHTS.rewording, "weight of the cost of trivial edits")
    erap_adversary_weight: float = flag(_WEIGHTS.adversary, "weight of the adversary")
    erap_anchor_weight: float = flag(0.04, "weight of the divergence from the starting model")
    erap_lesson_weight: float = flag(8.0, "weight of learning the relation that each sample has")
    erap_oracle: str = flag(choices.FAST_ORACLE, "a three-way NLI model, by name or folder")
    erap_oracle_labels: Optional[str] = flag(None, "its classes in order, with commas")
    erap_similarity_model: str = flag(choices.SIMILARITY_MODEL, "the encoder of MoverScore")
    erap_int8: bool = flag(False, "run both on a CPU in int8: faster, and a little less exact")


@register_criterion("erap", dataclass=ErapConfig)
class ErapCriterion(FairseqCriterion):
    """The scorers and the anchor are not torch modules, so the trainer leaves them alone. The task
    saves what must outlast a stop: see `run_state`."""

    def __init__(self, cfg: ErapConfig, task: ModelTask) -> None:
        super().__init__(task)
        indexer = getattr(task, "indexer", None)
        if not isinstance(indexer, RelationIndexer):
            raise InputError(f"--criterion erap needs --task {PARAPHRASING}")
        self.cfg, self.indexer = cfg, indexer
        self.weights = RewardWeights._make(getattr(cfg, f"erap_{name}_weight") for name in _SCORERS)
        all_weights = (*self.weights, cfg.erap_anchor_weight, cfg.erap_lesson_weight)
        if not all(0 <= weight < math.inf for weight in all_weights) or not any(self.weights):
            raise InputError("no --erap-...-weight may be negative, and some scorer needs one")
        if cfg.erap_samples < 2:
            raise InputError("--erap-samples must be at least 2, to have a baseline")
        if not 0 < cfg.erap_temperature < math.inf:
            raise InputError("--erap-temperature must be above 0")
        self.adversary = Adversary()
        self._scorers: Scorers | None = None

    def begin(self, document_counts: dict[str, int], state: Tuning) -> None:
        """`state` is the `run_state` to go on from, or empty."""
        self._document_counts = document_counts
        self.anchor = Anchor(state.get("anchor"))
        if state:
            self.adversary.load_state_dict(state["adversary"])

    def run_state(self) -> Tuning:
        return {"anchor": self.anchor.state_dict(), "adversary": self.adversary.state_dict()}

    def forward(
        self, model: nn.Module, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, object]]:
        loss, figures = (self._train if model.training else self._validate)(model, sample)
        count = len(figures["reward"])
        log: dict[str, object] = {"sample_size": count, "nsentences": sample["nsentences"]}
        log["ntokens"] = int(sum(figures["length"]))
        for name in _FIGURES:
            values = figures.get(name, ())
            log |= {name: sum(values), f"_count_{name}": len(values)}
        return loss, count, log | {"loss": loss.detach(), "_count_loss": count}

    def _train(self, model: nn.Module, sample: Batch) -> tuple[Tensor, _Figures]:
        size = self.cfg.erap_samples
        # Any relation may be asked of any sentence, so nothing in X gives the relation away.
        drawn = torch.randint(len(PARAPHRASE_RELATIONS), (len(sample["texts"]),)).tolist()
        relations = [PARAPHRASE_RELATIONS[index] for index in drawn]
        sources = [*map(self.indexer.request, sample["texts"], relations)]
        sources, outputs = self._write(
            model, sources, sampling=True, beam=size, temperature=self.cfg.erap_temperature
        )
        pairs, scorers = self._pairs(sources, outputs), self._scorers_beside(model)
        scores, found = scored_and_found(pairs, scorers)
        figures = _figures(scores, outputs, self.weights)
        taught = lessons(found, pairs, scorers) if self.cfg.erap_lesson_weight else {}
        figures["adversary_accuracy"] = self._train_adversary([*found])

        # A lesson is one more sample, with its reward in place of an advantage.
        sources += (self.indexer.request(x.source, x.relation) for x in taught)
        outputs += (self.indexer.codec.encode_source(x.target) for x in taught)
        gains = advantages(torch.tensor(figures["reward"]).view(-1, size)).flatten().tolist()
        weight = self.cfg.erap_lesson_weight * need_of_lessons(scores)
        gains += (weight * its.reward(self.weights) for its in taught.values())
        device = sample["target"].device
        batch = utils.apply_to_sample(lambda x: x.to(device), self.indexer.batch(sources, outputs))
        net_input, target = batch["net_input"], batch["target"]
        with without_dropout(model):
            both = model(**net_input)[0], self.anchor.scores(_unwrapped(model), net_input)
        steps = sum_steps(*both, net_input.get("copy_ids"), target, self.padding_idx)
        gain = torch.tensor(gains, device=device)
        # A lesson may need a word that the model can neither write nor copy.
        gain = gain.where((target != self.indexer.unk).all(-1), gain.clamp(max=0))
        figures["entropy"] = steps.entropy[: len(pairs)].tolist()
        figures["divergence"] = steps.divergence[: len(pairs)].tolist()
        return policy_loss(steps, gain, self.cfg.erap_anchor_weight), figures

    def _validate(self, model: nn.Module, sample: Batch) -> tuple[Tensor, _Figures]:
        """The loss is minus the reward of the greedy output for each row's own relation."""
        sources = [*map(self.indexer.request, sample["texts"], sample["relations"])]
        sources, outputs = self._write(model, sources, beam=1)
        scorers = self._scorers_beside(model)
        scores = scorers(self._pairs(sources, outputs))
        # A run may stop here. An answer depends a little on its batch, so none may be kept.
        if scorers.oracle:
            scorers.oracle.forget()
        # The adversary keeps changing, so with it two checkpoints could not be compared.
        steady = self.weights._replace(adversary=0)
        figures = _figures(scores, outputs, steady if any(steady) else self.weights)
        return -torch.tensor(figures["reward"]).sum(), figures

    def _write(
        self, model: nn.Module, sources: Sequence[Source], **search: float
    ) -> tuple[list[Source], list[list[str]]]:
        """`beam` outputs for each source, and the sources repeated to match."""
        was_training = model.training
        flags = Namespace(**search, **PARAPHRASE_LENGTH)
        beams = TokenGenerator([_unwrapped(model)], self.indexer, flags).decode(sources)
        # Weights that were cast for the search would be used again, without their gradients.
        torch.clear_autocast_cache()
        model.train(was_training)
        size = int(search["beam"])
        return (
            [source for source in sources for _ in range(size)],
            [beam[rank % len(beam)].tokens for beam in beams for rank in range(size)],
        )

    def _pairs(self, sources: Sequence[Source], outputs: Sequence[list[str]]) -> list[Pair]:
        return [
            Pair(source.text, self.indexer.codec.decode(source, output), source.relation)
            for source, output in zip(sources, outputs, strict=True)
        ]

    def _scorers_beside(self, model: nn.Module) -> Scorers:
        if self._scorers is None:
            # Loading draws random numbers, which a resumed run would draw at another update.
            with torch.random.fork_rng(devices=[]):
                self._scorers = self._load_scorers(next(model.parameters()).device)
        return self._scorers

    def _load_scorers(self, device: torch.device) -> Scorers:
        cfg = self.cfg
        return Scorers.load(
            self.weights,
            ModelChoice(cfg.erap_oracle, "--erap-oracle", cfg.erap_oracle_labels, cfg.erap_int8),
            ModelChoice(cfg.erap_similarity_model, "--erap-similarity-model", int8=cfg.erap_int8),
            self._document_counts,
            self.adversary,
            device,
        )

    def _train_adversary(self, found: list[Pair]) -> list[bool]:
        """Its turn, after it has scored the samples. Returns which of them it told right."""
        hits = self.adversary.hits(found)
        if torch.distributed.is_initialized():
            # Every worker learns from all samples, so that all keep the same adversary.
            gathered: list[list[Pair]] = [[]] * torch.distributed.get_world_size()
            torch.distributed.all_gather_object(gathered, found)
            found = [pair for theirs in gathered for pair in theirs]
        self.adversary.learn(found)
        return hits

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, float]]) -> None:
        for name in _FIGURES:
            if count := sum(log.get(f"_count_{name}", 0) for log in logging_outputs):
                total = sum(log.get(name, 0) for log in logging_outputs)
                metrics.log_scalar(name, total / count, count, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def _figures(
    scores: Sequence[Scores], outputs: Sequence[list[str]], weights: RewardWeights
) -> _Figures:
    figures: _Figures = {
        name: [value for score in scores if (value := getattr(score, name)) is not None]
        for name in _SCORERS
    }
    return figures | {
        "reward": [score.reward(weights) for score in scores],
        "confirmed": [score.confirmed for score in scores] if weights.consistency else [],
        "flawed": [bool(score.failed_check) for score in scores],
        "length": [len(output) for output in outputs],
    }


def _unwrapped(model: nn.Module) -> nn.Module:
    """The model inside the wrappers of distributed training."""
    while inner := model._modules.get("module"):
        model = inner
    return model
