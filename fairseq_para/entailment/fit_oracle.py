"""Fine-tunes an oracle on NLI files, and writes it as a Hugging Face model folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from fairseq_para.entailment.nli import read_nli
from fairseq_para.errors import InputError
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.progress import counting, note


def fit_oracle(
    train: Sequence[Path],
    valid: Sequence[Path],
    out: Path,
    base: ModelChoice,
    epochs: int,
    rate: float,
    seed: int,
    device: str | None,
) -> dict[str, tuple[float, float]]:
    """The accuracy on each validation file, before and after."""
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty; use a new --out")
    corpora = [read_nli(path) for path in train]
    held_out = [read_nli(path, sick_split="trial") for path in valid]
    for corpus in (*corpora, *held_out):
        note(corpus.summary())

    from fairseq_para.entailment.oracle_training import OracleTrainer  # Imports torch.

    trainer = OracleTrainer(base, seed, device)
    before = [trainer.accuracy(corpus.examples) for corpus in held_out]
    examples = [example for corpus in corpora for example in corpus.examples]
    with counting(epochs * len(examples), "pair") as advance:
        for learned in trainer.train(examples, epochs, rate):
            advance(learned)
    partial = out.resolve().with_name(f".{out.resolve().name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    trainer.save(partial)
    partial.replace(out)
    return {
        corpus.name: (accuracy, trainer.accuracy(corpus.examples))
        for corpus, accuracy in zip(held_out, before, strict=True)
    }
