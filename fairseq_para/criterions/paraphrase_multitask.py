"""The criterion `paraphrase_multitask`: the equations of `modules.losses`, each term logged."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_para.errors import InputError
from fairseq_para.modules.losses import SequenceLoss, cosine_distance, joint_loss, sequence_loss

# Lt, Lg and Ld are logged as sums, each with the count that makes it a mean.
_TERMS = {"target_loss": "ntokens", "gen_loss": "gen_ntokens", "detect_loss": "pairs"}


@dataclass
class ParaphraseMultitaskCriterionConfig(FairseqDataclass):
    para_gen_weight: float = field(default=0.0, metadata={"help": "alpha, the weight of ParaGen"})
    para_detect_weight: float = field(
        default=0.0, metadata={"help": "beta, the weight of ParaDetect"}
    )
    label_smoothing: float = field(default=0.0, metadata={"help": "smoothing of both decoders"})


@register_criterion("paraphrase_multitask", dataclass=ParaphraseMultitaskCriterionConfig)
class ParaphraseMultitaskCriterion(FairseqCriterion):
    def __init__(
        self, task: Any, para_gen_weight: float, para_detect_weight: float, label_smoothing: float
    ) -> None:
        super().__init__(task)
        if not (para_gen_weight >= 0 and para_detect_weight >= 0):
            raise InputError("--para-gen-weight and --para-detect-weight cannot be negative")
        if not 0 <= label_smoothing < 1:
            raise InputError("--label-smoothing must be at least 0 and below 1")
        self.gen_weight, self.detect_weight = para_gen_weight, para_detect_weight
        self.smoothing = label_smoothing

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        log = self._sums_and_counts(model, sample)
        lt, lg, ld = (log[term] / max(log[count], 1) for term, count in _TERMS.items())
        # The trainer divides by the number of target tokens, which leaves the equation.
        tokens = sample["ntokens"]
        loss = tokens * joint_loss(lt, lg, ld, self.gen_weight, self.detect_weight)
        if self.gen_weight and model.training and not log["gen_ntokens"]:
            # Workers must agree on which parameters have gradients, with or without paraphrases.
            loss = loss + sum(0 * p.flatten()[0] for p in model.paraphrase_decoder.parameters())
        log |= {"loss": loss, "sample_size": tokens, "nsentences": sample["nsentences"]}
        return loss, tokens, utils.apply_to_sample(Tensor.detach, log)

    def _sums_and_counts(self, model: Any, sample: dict[str, Any]) -> dict[str, Any]:
        """Absent terms are zero, since workers must log the same keys to add them up."""
        net_input, paraphrases = sample["net_input"], sample.get("paraphrases")
        scores, extra = self._run(model, net_input, paraphrases)
        target = self._sequence_loss(scores, net_input.get("copy_ids"), sample["target"])
        log = {"target_loss": target.smoothed, "nll_loss": target.nll, "ntokens": sample["ntokens"]}
        zero = torch.zeros_like(target.nll)
        log |= {"gen_loss": zero, "gen_ntokens": 0, "detect_loss": zero, "pairs": 0}
        if paraphrases and "paraphrase_scores" in extra:
            generated = extra["paraphrase_scores"], paraphrases["copy_ids"], paraphrases["target"]
            log["gen_loss"] = self._sequence_loss(*generated).smoothed
            log["gen_ntokens"] = paraphrases["ntokens"]
        if paraphrases and "embeddings" in extra:
            log["detect_loss"] = cosine_distance(*extra["embeddings"])
            log["pairs"] = len(paraphrases["rows"])
        return log

    def _run(
        self, model: Any, net_input: dict[str, Tensor], paraphrases: dict[str, Any] | None
    ) -> tuple[Tensor, dict[str, Any]]:
        if not (self.gen_weight or self.detect_weight):
            return model(**net_input)[0], {}
        if not hasattr(model, "paraphrase_decoder"):
            raise InputError("--para-gen-weight and --para-detect-weight need --arch para_lstm")
        return model(**net_input, paraphrases=paraphrases, embed_paraphrases=self.detect_weight > 0)

    def _sequence_loss(
        self, scores: Tensor, copy_ids: Tensor | None, target: Tensor
    ) -> SequenceLoss:
        return sequence_loss(scores, copy_ids, target, self.padding_idx, self.smoothing)

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """The loss and its terms are in nats, so they add up; `nll_loss` is in bits, as usual."""

        def total(key: str) -> Any:
            return sum(log.get(key, 0) for log in logging_outputs)

        for term, count in {"loss": "ntokens", **_TERMS}.items():
            if weight := total(count):
                metrics.log_scalar(term, total(term) / weight, weight, round=4)
        if tokens := total("ntokens"):
            metrics.log_scalar(
                "nll_loss", total("nll_loss") / tokens / math.log(2), tokens, round=3
            )
            metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
