"""fairseq's commands answer a user's mistake with a traceback, where one line would do."""

import io
import re
import sys
from types import TracebackType

from fairseq_para.errors import USER_ERROR_STATUS, InputError

BF16_REFUSAL = "--bf16 means a TPU to fairseq; on a GPU, use --fp16 or --amp"
_ABOUT_FLAGS = re.compile(r"(^|\s)--[a-z]|^The dataset is empty")


def _as_mistake(error: BaseException) -> str | None:
    """The message for a user's mistake, or None for a fault that needs its traceback."""
    if isinstance(error, FileExistsError) and "fairseq_cli.preprocess" in sys.modules:
        return f"{error} already exists; use a new --destdir"
    # With several devices, fairseq looks for the TPU's library before any task is asked.
    if isinstance(error, ModuleNotFoundError) and error.name == "torch_xla":
        return BF16_REFUSAL
    # fairseq refuses flags with bare assertions and exceptions, whose messages are enough.
    is_bare = type(error) in (AssertionError, ValueError, Exception)
    if isinstance(error, InputError | OSError) or (is_bare and _ABOUT_FLAGS.search(str(error))):
        return str(error)
    return None


def report_mistakes_in_one_line() -> None:
    show_traceback = sys.excepthook

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if message := _as_mistake(error):
            # In a worker, torch collects what this prints, and loses it when the process exits.
            is_collected = isinstance(sys.stderr, io.StringIO)
            print(f"error: {message}", file=sys.__stderr__ if is_collected else sys.stderr)
            sys.exit(USER_ERROR_STATUS)
        show_traceback(kind, error, trace)

    sys.excepthook = report
