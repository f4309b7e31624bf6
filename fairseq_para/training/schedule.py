"""The training settings that the commands and the recipes share, sized to the training rows.

The model's own defaults are in `models.presets`.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fairseq_para.datasets.rows import Row
from fairseq_para.registered import FUSED_ADAM, PRETRAINED
from fairseq_para.text.names import wordings_and_frames

VALIDATIONS = 10

SPELLING_BUCKETS = 8192
PRETRAINING_EPOCHS = 5

WEIGHT_FLAGS = ("--para-gen-weight", "--para-detect-weight", "--para-contrast-weight")
AUX_WEIGHTS = {
    "none": (0, 0, 0),
    "gen": (1, 0, 0),
    "detect": (0, 1, 0),
    "both": (1, 1, 0),
    "contrast": (0, 0, 0.5),
    "gen+contrast": (1, 0, 0.5),
}
DEFAULT_AUX = "gen+contrast"

REWARD_UPDATES = 120
REWARD_VALIDATIONS = 4

PRETRAINED_REWARD_UPDATES = 60


_PRETRAINING = "--encoder-pretraining-updates"

Flags = dict[str, object]  # True stands for a flag without a value.


class _Scale(NamedTuple):
    max_rows: float
    batch_size: int
    learning_rate: float
    model: Flags


class _Corpus(NamedTuple):
    rows: int
    wordings: int  # Rows that differ only in their names count once.
    pretraining_epochs: int = 0


def _width(size: int) -> Flags:
    parts = ("encoder-embed-dim", "encoder-hidden-size", "decoder-embed-dim")
    return {f"--{part}": size for part in parts} | {
        "--decoder-hidden-size": 2 * size,
        "--decoder-out-embed-dim": size,
    }


_SCALES = (
    _Scale(20_000, 32, 8e-3, {}),
    _Scale(math.inf, 128, 2e-3, _width(256) | {"--dropout": 0.2}),
)


_LOADING: Flags = {
    "--max-tokens": 8192,  # Bounds the memory of a batch of very long rows.
    "--batch-size-valid": 128,
    "--required-batch-size-multiple": 1,
    # Batches are cheap to make, so a worker process would only compete for a core.
    "--num-workers": 0,
    "--data-buffer-size": 0,
}


def training_flags(rows: Sequence[Row], aux: str, given: Mapping[str, str]) -> Flags:
    """The flags of fairseq-train. The schedule follows a length or batch size that was `given`."""
    criterion: Flags = dict(zip(WEIGHT_FLAGS, AUX_WEIGHTS[aux], strict=True))
    frames = wordings_and_frames((row.source.split(), row.target.split()) for row in rows)
    pretrains = given.get("--encoder-type", "lstm") != "lstm"
    flags = _likelihood_flags(
        _Corpus(len(rows), len(set(frames)), PRETRAINING_EPOCHS * pretrains),
        {"--spelling-buckets": SPELLING_BUCKETS},
        criterion | {"--label-smoothing": 0.1},
        given,
    )
    flags |= {"--target-names": "spans", "--paraphrase-matching": "names"}
    return flags | _metric_flags(given.get("--best-checkpoint-metric") or _metric_for(rows))


def paraphraser_flags(pairs: int, family: str, given: Mapping[str, str]) -> Flags:
    """No label smoothing: this model will be sampled from, and that would fill it with noise.

    `family` is the kind of a pretrained generator, such as t5, or empty for the LSTM.
    """
    metric = _metric_flags(given.get("--best-checkpoint-metric", "ibleu"))
    if not family:
        return _likelihood_flags(_Corpus(pairs, pairs), {}, {}, given) | metric
    epoch_updates = math.ceil(pairs / int(given.get("--batch-size", 32)))
    epochs = int(given.get("--max-epoch", min(5, max(1, round(12_000 / pairs)))))
    updates = int(given.get("--max-update", epochs * epoch_updates))
    return {
        **_pretrained_flags(given),
        "--criterion": "paraphrase_multitask",
        "--lr": _pretrained_rate(family),
        **_decay(given, updates),
        "--batch-size": 32,
        **({"--dropout": 0} if epochs == 1 else {}),  # Nothing is met twice, and it is slow.
        "--no-epoch-checkpoints": True,
        **metric,
    }


def _pretrained_flags(given: Mapping[str, str]) -> Flags:
    return {
        "--arch": PRETRAINED,
        **_adam(given, {}),
        "--clip-norm": 1,
        **_LOADING,
        "--max-tokens": 4096,
    }


def _pretrained_rate(family: str) -> float:
    """T5's weights are far larger than those of BART and its like, and take larger steps."""
    return 5e-4 if "t5" in family else 5e-5


def reward_flags(pairs: int, family: str, given: Mapping[str, str]) -> Flags:
    """For policy gradient, on the model that `paraphraser_flags` gives for as many pairs."""
    updates = int(given.get("--max-update", reward_updates(family)))
    interval, never = math.ceil(updates / (2 if family else REWARD_VALIDATIONS)), 10**9
    model: Flags = {
        **_choice(given, "--arch", "para_lstm", _scale_for(pairs).model),
        **_adam(given, {}),
        "--lr": 1e-3,
        "--clip-norm": 5,
        **_LOADING,
    }
    if family:
        model = _pretrained_flags(given) | {"--lr": f"{0.4 * _pretrained_rate(family):g}"}
    return {
        **model,
        "--criterion": "erap",
        **_decay(given, updates),
        "--batch-size": 16,
        "--validate-interval-updates": interval,
        "--save-interval-updates": interval,
        "--keep-interval-updates": 1,
        "--validate-interval": never,
        "--save-interval": never,
        "--no-epoch-checkpoints": True,
        **_metric_flags(given.get("--best-checkpoint-metric", "reward")),
    }


def reward_updates(family: str) -> int:
    return PRETRAINED_REWARD_UPDATES if family else REWARD_UPDATES


def _likelihood_flags(
    corpus: _Corpus, model: Flags, criterion: Flags, given: Mapping[str, str]
) -> Flags:
    scale = _scale_for(corpus.rows)
    batch_size = int(given.get("--batch-size", scale.batch_size))
    epoch_updates = math.ceil(corpus.rows / batch_size)
    pretraining = int(given.get(_PRETRAINING, corpus.pretraining_epochs * epoch_updates))
    updates = pretraining + _epochs(corpus, epoch_updates) * epoch_updates
    if "--max-epoch" in given:
        updates = int(given["--max-epoch"]) * epoch_updates
    updates = int(given.get("--max-update", updates))
    if pretraining:
        # A run that was made short keeps most of its updates for the targets.
        pretraining = int(given.get(_PRETRAINING, min(pretraining, updates // 3)))
        criterion = criterion | {
            _PRETRAINING: pretraining,
            "--validate-after-updates": pretraining + 1,
        }
    interval = max(1, updates // epoch_updates // VALIDATIONS)
    if "--max-epoch" in given:
        interval = 1  # fairseq validates after its last update, but not after its last epoch.
    interval = int(given.get("--validate-interval", interval))
    return {
        **_choice(given, "--arch", "para_lstm", scale.model | model),
        **_choice(given, "--criterion", "paraphrase_multitask", criterion),
        **_adam(given, {"--weight-decay": 0.05}),
        "--lr": scale.learning_rate,
        **_decay(given, updates),
        "--clip-norm": 5,
        "--batch-size": batch_size,
        **_LOADING,
        "--validate-interval": interval,
        "--save-interval": interval,
        "--no-epoch-checkpoints": True,
    }


def _scale_for(rows: int) -> _Scale:
    return next(scale for scale in _SCALES if rows <= scale.max_rows)


def _choice(given: Mapping[str, str], flag: str, name: str, its_flags: Flags) -> Flags:
    """A component's flags go with it, if the user chooses another."""
    return {flag: name, **its_flags} if given.get(flag, name) == name else {}


def _adam(given: Mapping[str, str], flags: Flags) -> Flags:
    name = "adam" if given.get("--optimizer") == "adam" else FUSED_ADAM
    return _choice(given, "--optimizer", name, {"--adam-betas": "0.9,0.98"} | flags)


def _decay(given: Mapping[str, str], updates: int) -> Flags:
    lengths: Flags = {"--warmup-updates": updates // 25, "--total-num-update": updates}
    return _choice(given, "--lr-scheduler", "polynomial_decay", lengths) | {"--max-update": updates}


def _epochs(corpus: _Corpus, epoch_updates: int) -> int:
    """Small corpora need many passes and large ones few, so updates grow as the root of rows.

    One that repeats each wording with many names has less to teach than its rows suggest.
    """
    epochs = min(300, max(10, math.ceil(50 * math.sqrt(corpus.rows) / epoch_updates)))
    if 2 * corpus.wordings > corpus.rows:
        return epochs
    fewer = epochs * (corpus.wordings / corpus.rows) ** (2 / 3)
    return min(epochs, round(max(fewer, 750 / epoch_updates, 3)))


def _metric_flags(metric: str) -> Flags:
    flags: Flags = {"--best-checkpoint-metric": metric}
    if metric in ("exact_match", "bleu", "ibleu", "reward", "confirmed"):
        flags["--maximize-best-checkpoint-metric"] = True
    if metric == "bleu":
        flags["--eval-bleu"] = True
    return flags


def _metric_for(rows: Sequence[Row]) -> str:
    """BLEU where exact matches will be too rare to choose a checkpoint by, as in translation.

    A formal target is made of copied words and a small stock of others.
    """
    written: Counter[str] = Counter()
    for row in rows:
        source = set(row.source.split())
        written.update(word for word in row.target.split() if word not in source)
    stock = sum(count for _, count in written.most_common(200))
    return "exact_match" if stock >= 0.8 * written.total() else "bleu"
