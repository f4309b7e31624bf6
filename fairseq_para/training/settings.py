"""The default flags of fairseq-train, merged with those that a user gave after `--`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from fairseq_para.datasets.rows import Row
from fairseq_para.errors import InputError
from fairseq_para.paraphrasing.start import Start
from fairseq_para.training.commands import as_arguments, given_values
from fairseq_para.training.schedule import Flags, paraphraser_flags, reward_flags, training_flags

_COUNTS = ("--batch-size", "--max-epoch", "--max-update", "--validate-interval")
_RESERVED = (
    *("--user-dir", "--task"),
    *("--save-dir", "--no-save", "--no-last-checkpoints", "--checkpoint-suffix", "--log-format"),
    *("--disable-validation", "--train-subset", "--valid-subset", "--source-lang", "--target-lang"),
)


def training_settings(rows: Sequence[Row], aux: str, seed: int, extra: Sequence[str]) -> list[str]:
    return _merged(partial(training_flags, rows, aux), seed, extra)


def paraphraser_settings(pairs: int, start: Start, seed: int, extra: Sequence[str]) -> list[str]:
    def ours(given: Mapping[str, str]) -> Flags:
        return paraphraser_flags(pairs, start.family, given) | start.flags()

    return _merged(ours, seed, extra)


def reward_settings(pairs: int, start: Start, seed: int, extra: Sequence[str]) -> list[str]:
    return _merged(partial(reward_flags, pairs, start.family), seed, extra)


def _merged(
    ours: Callable[[Mapping[str, str]], Flags], seed: int, extra: Sequence[str]
) -> list[str]:
    """Our flags, less those that the user's `extra` flags replace, then those."""
    given = given_values(extra)
    for flag, value in given.items():
        if flag in _RESERVED:
            raise InputError(f"fit cannot take {flag}; to change it, run fairseq-train yourself")
        if flag in _COUNTS and not (value.isdecimal() and int(value) > 0):
            raise InputError(f"{flag} needs a whole number above zero, not {value!r}")
        if flag == "--encoder-pretraining-updates" and not value.isdecimal():
            raise InputError(f"{flag} needs a whole number, not {value!r}")
    flags = ours(given) | {"--seed": seed}
    return [*as_arguments({k: v for k, v in flags.items() if k not in given}), *extra]


def only_flags(arguments: Sequence[str], wanted: Callable[[str], bool]) -> list[str]:
    """The `wanted` flags among a user's arguments, each with its values."""
    kept, keeps = [], True
    for word in arguments:
        if word.startswith("--"):
            keeps = wanted(word.partition("=")[0])
        if keeps:
            kept.append(word)
    return kept
