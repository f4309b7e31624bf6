"""Faults of fairseq's trainer that show only in half precision, or on several workers."""

from collections.abc import Sequence

from fairseq.dataclass.configs import FairseqConfig
from fairseq.logging import metrics
from fairseq.optim import AMPOptimizer
from fairseq.trainer import Trainer
from torch import nn

_fairseq_init, _fairseq_step = Trainer.__init__, Trainer.train_step


def mend_trainer() -> None:
    AMPOptimizer.step = _step_unscaled_once
    Trainer.train_step = _step_past_an_overflow
    Trainer.__init__ = _init_without_needless_search


def _step_unscaled_once(amp: AMPOptimizer) -> None:
    """The scaler remembers which optimizer it has unscaled. fairseq unscales torch's and then
    steps its own wrapper, whose gradients are so divided by the scale a second time."""
    amp.scaler.step(amp.optimizer)
    amp.scaler.update()


def _step_past_an_overflow(
    trainer: Trainer, samples: Sequence[object], raise_oom: bool = False
) -> object:
    """While it drops a batch that overflowed, fairseq makes a tensor on a GPU, even with none."""
    try:
        return _fairseq_step(trainer, samples, raise_oom)
    except (AssertionError, RuntimeError) as error:
        if trainer.cuda or not isinstance(error.__context__, OverflowError):
            raise
    trainer.zero_grad()
    with metrics.aggregate("train"):
        metrics.log_stop_time("train_wall")
    return None


def _init_without_needless_search(
    trainer: Trainer,
    cfg: FairseqConfig,
    task: object,
    model: nn.Module,
    criterion: nn.Module,
    quantizer: object = None,
) -> None:
    """Our criterion gives idle weights of `para_lstm` a gradient of zero, outside the model's
    forward pass. --find-unused-parameters would count them as done, and fail when that comes."""
    _fairseq_init(trainer, cfg, task, model, criterion, quantizer)
    if hasattr(model, "paraphrase_decoder") and hasattr(criterion, "uses_paraphrases"):
        trainer.cfg.distributed_training.find_unused_parameters = False
