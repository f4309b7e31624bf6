"""Builds, prints and runs fairseq's own commands."""

import ctypes
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fairseq_para.errors import USER_ERROR_STATUS, CommandFailed, InputError
from fairseq_para.files.writing import appending
from fairseq_para.progress import note
from fairseq_para.training.schedule import Flags

_REFUSAL = re.compile(r"(-c: )?error: ")  # Ours or argparse's, and not a launcher's own.
_PR_SET_PDEATHSIG = 1
# Found now, since loading a library between fork and exec can deadlock a parent with threads.
_PRCTL: Any = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def plugin_flags(task: str) -> Flags:
    return {"--user-dir": "fairseq_para", "--task": task}


def as_arguments(flags: Flags) -> list[str]:
    pairs = ([flag] if value is True else [flag, str(value)] for flag, value in flags.items())
    return [word for pair in pairs for word in pair]


def given_values(arguments: Sequence[str]) -> dict[str, str]:
    """The word that follows each flag in a user's arguments."""
    words = [part for word in arguments for part in word.split("=", 1)] + [""]
    return {word: words[i + 1] for i, word in enumerate(words) if word.startswith("--")}


@dataclass(frozen=True)
class Command:
    name: str  # "train" for fairseq-train
    arguments: Sequence[str]
    launcher: Sequence[str] = ()

    def __str__(self) -> str:
        return shlex.join([*self.launcher, f"fairseq-{self.name}", *self.arguments])

    def run(self, log: Path, on_line: Callable[[str], None] = lambda line: None) -> None:
        """Print the command, then run it and append all that it writes to `log`."""
        note(f"$ {self}")
        last_line = refusal = ""
        with appending(log) as write, self._start() as process:
            try:
                for line in process.stdout or ():
                    write(line.encode())
                    on_line(line.rstrip("\n"))
                    last_line = line.strip() or last_line
                    refusal = last_line if _REFUSAL.match(line) else refusal
            except BaseException:
                process.send_signal(self._end_signal())
                raise
        # A launcher ends with a status and a report of its own.
        if self.launcher and process.returncode and refusal:
            check_status(f"fairseq-{self.name}", USER_ERROR_STATUS, refusal, log)
        check_status(f"fairseq-{self.name}", process.returncode, last_line, log)

    def _start(self) -> "subprocess.Popen[str]":
        # By module, since the environment's scripts need not be on the PATH.
        start = f"from fairseq_cli.{self.name} import cli_main; cli_main()"
        if self.launcher and _PRCTL:
            # A launcher that is killed outright cannot end its workers.
            ending = f"ctypes.CDLL(None).prctl({_PR_SET_PDEATHSIG}, {signal.SIGKILL:d})"
            start = f"import ctypes; {ending}; {start}"
        return subprocess.Popen(
            [*self.launcher, sys.executable, "-u", "-c", start, *self.arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"PYTHONIOENCODING": "utf-8", "LOGLEVEL": "INFO"},
            preexec_fn=ending_with_parent(self._end_signal()),
        )

    def _end_signal(self) -> int:
        """A launcher needs the time to end its workers."""
        return signal.SIGTERM if self.launcher else signal.SIGKILL


def check_status(name: str, status: int, last_line: str, log: Path) -> None:
    if status == USER_ERROR_STATUS:
        raise InputError(f"{name}: {last_line.partition('error: ')[2] or last_line}")
    if status:
        raise CommandFailed(
            f"{name} ended with status {status}; see {log}, which ends: {last_line[:300]}"
        )


def ending_with_parent(end: int = signal.SIGKILL) -> Callable[[], object] | None:
    """A trainer that outlived a killed `fit` would write over the checkpoints of the next."""
    return partial(_PRCTL, _PR_SET_PDEATHSIG, end) if _PRCTL else None
