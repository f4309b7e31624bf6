"""Fine-tunes a three-way NLI model on examples, some of which may have only two classes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fairseq_para.entailment.nli import Example
from fairseq_para.entailment.oracle import class_names, class_order
from fairseq_para.entailment.projection import agrees
from fairseq_para.entailment.relations import CLASSES
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.pretrained.loading import MAX_PIECES, choose_device, from_pretrained

BATCH_SIZE = 32
_WARM_UP_SHARE = 0.1


def allowed_classes(labels: Sequence[str], order: Sequence[str]) -> Tensor:
    """(examples, 3), true for each class that an example's label allows."""
    return torch.tensor([[agrees(label, name) for name in order] for label in labels])


def label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """The mean of −log P(any allowed class)."""
    return -logits.float().log_softmax(-1).masked_fill(~allowed, -torch.inf).logsumexp(-1).mean()


class OracleTrainer:
    def __init__(self, base: ModelChoice, seed: int, device: str | None) -> None:
        """`base` is an NLI model, whose classifier is kept, or an encoder, which gets a new one."""
        torch.manual_seed(seed)
        self.device = choose_device(device)
        names = class_names(base)
        self.order = class_order(names if len(names) == len(CLASSES) else CLASSES, base)
        self.network = from_pretrained(
            "AutoModelForSequenceClassification",
            base,
            id2label=dict(enumerate(self.order)),
            label2id={name: index for index, name in enumerate(self.order)},
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        ).to(self.device)
        self.tokenizer = from_pretrained("AutoTokenizer", base)

    def train(self, examples: Sequence[Example], epochs: int, rate: float) -> Iterator[int]:
        """Yields the number of examples in each update."""
        from transformers import get_linear_schedule_with_warmup

        updates = epochs * -(-len(examples) // BATCH_SIZE)
        optimizer = torch.optim.AdamW(self.network.parameters(), rate, fused=True)
        schedule = get_linear_schedule_with_warmup(
            optimizer, int(_WARM_UP_SHARE * updates), updates
        )
        for _ in range(epochs):
            for rows in torch.randperm(len(examples)).split(BATCH_SIZE):
                self.network.train()
                loss = label_loss(*self._run([examples[row] for row in rows]))
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                yield len(rows)

    @torch.no_grad()
    def accuracy(self, examples: Sequence[Example]) -> float:
        self.network.eval()
        correct = 0
        for start in range(0, len(examples), BATCH_SIZE):
            logits, allowed = self._run(examples[start : start + BATCH_SIZE])
            correct += int(allowed.gather(1, logits.argmax(-1, keepdim=True)).sum())
        return 100 * correct / len(examples)

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _run(self, examples: Sequence[Example]) -> tuple[Any, Tensor]:
        premises, hypotheses, labels = map(list, zip(*examples, strict=True))
        limit = min(MAX_PIECES, self.tokenizer.model_max_length)
        inputs = self.tokenizer(
            premises,
            hypotheses,
            padding=True,
            truncation=True,
            max_length=limit,
            return_tensors="pt",
        )
        logits = self.network(**inputs.to(self.device)).logits
        return logits, allowed_classes(labels, self.order).to(self.device)
