"""What a model's ids mean. Each checkpoint carries it, and so needs no other file."""

import os
from dataclasses import asdict, dataclass, field
from typing import Any

from fairseq.data import Dictionary

from fairseq_para.data.indexer import Indexer
from fairseq_para.files.versions import check_stamp, stamp
from fairseq_para.registered import MULTITASK


@dataclass(frozen=True)
class Lexicon:
    source_words: list[str]
    target_words: list[str]
    phrases: list[str]
    longest_target: int
    # As in `Indexer`. Format 1 has neither.
    names: list[str] = field(default_factory=list)
    own_words: list[str] = field(default_factory=list)

    def indexer(self, source: Dictionary, target: Dictionary) -> Indexer:
        return Indexer(source, target, self.phrases, self.names, self.own_words)

    def to_state(self) -> dict[str, Any]:
        return stamp(**asdict(self))

    @classmethod
    def from_state(cls, state: dict[str, Any], name: object = "the checkpoint") -> "Lexicon":
        check_stamp(state, name)
        return cls(**{key: state[key] for key in cls.__dataclass_fields__ if key in state})


def task_of(state: dict[str, Any]) -> str:
    return state.get("task", MULTITASK)


def starting_checkpoint(args: Any) -> str | None:
    """The file that fairseq-train will restore, given its flags, if any."""
    restore = getattr(args, "restore_file", None)
    candidates = [restore]
    if restore == "checkpoint_last.pt":
        last = os.path.join(args.save_dir, restore)
        candidates = [last, args.continue_once, args.finetune_from_model]
    return next((path for path in candidates if path and os.path.exists(path)), None)
