"""The boundary with fairseq's command lines: values to words, and words to values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_para.errors import InputError

# True stands for a flag without a value. A flag that is None or False is left out.
Flags = Mapping[str, str | int | float | Path | None]

_ALIASES = {
    "--max-sentences": "--batch-size",
    "--max-sentences-valid": "--batch-size-valid",
    "-a": "--arch",
}
_PRECISIONS = ("--amp", "--bf16", "--fp16", "--memory-efficient-fp16")
# How flags begin that choose a device or a precision. A stopped run may go on with other ones.
_OF_HARDWARE = (
    *("--cpu", "--amp", "--bf16", "--fp16", "--memory-efficient-", "--min-loss-scale"),
    *("--distributed-backend", "--ddp-", "--find-unused-parameters"),
)
_NOT_FOR_SPANS = ("--input-feeding", "--no-shorten-targets")
_FOR_SPANS = {
    "--arch": "para_lstm",
    "--copy-attention": "span",
    "--criterion": "paraphrase_multitask",
    "--target-names": "spans",
}
# The model folder depends on these.
_RESERVED = (
    *("--user-dir", "--task"),
    *("--save-dir", "--no-save", "--no-last-checkpoints", "--checkpoint-suffix", "--log-format"),
    *("--disable-validation", "--train-subset", "--valid-subset", "--source-lang", "--target-lang"),
)


def as_arguments(flags: Flags) -> list[str]:
    words = []
    for flag, value in flags.items():
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            text = as_argument(value)
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words


def as_argument(value: str | float | Path) -> str:
    """A path must not look like a flag."""
    is_dashed = isinstance(value, Path) and str(value).startswith("-")
    return f"./{value}" if is_dashed else str(value)


@dataclass(frozen=True)
class TrainFlags:
    """Flags of fairseq-train: those that a user gave after `--`, or all that a run has."""

    words: tuple[str, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)  # By each flag's main name.
    batch_size: int | None = None
    max_tokens: int | None = None
    update_freq: tuple[int, ...] = ()  # Batches in an update, for each epoch. The last one stays.
    max_epoch: int | None = None
    max_update: int | None = None
    validate_interval: int | None = None
    pretraining_updates: int | None = None
    arch: str | None = None
    encoder_type: str | None = None
    wants_token_decoder: bool = False  # A flag rules out the decoder of spans.
    learning_rate: float | None = None
    criterion: str | None = None
    optimizer: str | None = None
    lr_scheduler: str | None = None
    metric: str | None = None
    maximizes_metric: bool = False
    on_cpu: bool = False
    precision: str | None = None

    @classmethod
    def parse(cls, words: Sequence[str]) -> "TrainFlags":
        values = {name: _value(group) for name, group in _groups(words)}

        def number(flag: str, least: int = 1) -> int | None:
            return _whole_number(flag, values[flag], least) if flag in values else None

        frequencies = values.get("--update-freq")
        cells = [] if frequencies is None else frequencies.strip("[](), ").split(",")
        return cls(
            words=tuple(words),
            values=values,
            batch_size=number("--batch-size"),
            max_tokens=number("--max-tokens"),
            update_freq=tuple(_whole_number("--update-freq", cell.strip(), 1) for cell in cells),
            max_epoch=number("--max-epoch"),
            max_update=number("--max-update"),
            validate_interval=number("--validate-interval"),
            pretraining_updates=number("--encoder-pretraining-updates", least=0),
            arch=values.get("--arch"),
            encoder_type=values.get("--encoder-type"),
            wants_token_decoder=not values.keys().isdisjoint(_NOT_FOR_SPANS)
            or any(values.get(flag, usual) != usual for flag, usual in _FOR_SPANS.items()),
            learning_rate=_rate(values.get("--lr", "")),
            criterion=values.get("--criterion"),
            optimizer=values.get("--optimizer"),
            lr_scheduler=values.get("--lr-scheduler"),
            metric=values.get("--best-checkpoint-metric"),
            maximizes_metric="--maximize-best-checkpoint-metric" in values,
            on_cpu="--cpu" in values,
            precision=next((flag for flag in _PRECISIONS if flag in values), None),
        )

    @classmethod
    def from_user(cls, words: Sequence[str]) -> "TrainFlags":
        flags = cls.parse(words)
        if reserved := next((flag for flag in flags.values if flag in _RESERVED), None):
            raise InputError(
                f"fit cannot take {reserved}; to change it, run fairseq-train yourself"
            )
        return flags

    def with_defaults(self, defaults: Flags) -> "TrainFlags":
        """The `defaults` that none of these flags replaces, and then these."""
        kept = {flag: value for flag, value in defaults.items() if flag not in self.values}
        return self.parse([*as_arguments(kept), *self.words])

    def overridden(self, flags: Flags) -> "TrainFlags":
        return self.parse([*self.words, *as_arguments(flags)])

    def without_hardware(self) -> "TrainFlags":
        return self.only(lambda flag: not flag.startswith(_OF_HARDWARE))

    @classmethod
    def as_recorded(cls, words: Sequence[object], recorded: Sequence[object]) -> Sequence[object]:
        """A run whose flags differ only in device or precision is the run that is `recorded`."""
        old, new = (cls.parse([*map(str, x)]).without_hardware() for x in (recorded, words))
        return recorded if old == new else words

    def on_hardware_of(self, other: "TrainFlags") -> "TrainFlags":
        """These flags, with the other's choice of device and precision."""
        old, new = (x.only(lambda flag: flag.startswith(_OF_HARDWARE)) for x in (self, other))
        return self if old == new else self.parse([*self.without_hardware().words, *new.words])

    def only(self, is_wanted: Callable[[str], bool]) -> "TrainFlags":
        groups = (group for name, group in _groups(self.words) if is_wanted(name))
        return self.parse([word for group in groups for word in group])


def _groups(words: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each flag's main name, with its words as they were typed."""
    groups: list[tuple[str, list[str]]] = []
    for word in words:
        if word.startswith("--") or word in _ALIASES or not groups:
            name = word.partition("=")[0]
            groups.append((_ALIASES.get(name, name), []))
        groups[-1][1].append(word)
    return groups


def _value(group: Sequence[str]) -> str:
    return group[0].partition("=")[2] or "".join(group[1:2])


def _rate(text: str) -> float | None:
    """The first epoch's. fairseq refuses what is no number."""
    try:
        return float(text.strip("[]() ").partition(",")[0])
    except ValueError:
        return None


def _whole_number(flag: str, text: str, least: int) -> int:
    if not text.isdecimal() or int(text) < least:
        raise InputError(f"{flag} needs a whole number{' above zero' * least}, not {text!r}")
    return int(text)
