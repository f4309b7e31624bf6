"""What `--user-dir fairseq_para` loads: importing this registers every name with fairseq."""

import gc
import io
import re
import sys
from types import TracebackType

import fairseq_para.criterions.erap
import fairseq_para.criterions.paraphrase_multitask
import fairseq_para.models.para_lstm
import fairseq_para.models.para_pretrained
import fairseq_para.optim.adam
import fairseq_para.tasks.entailment_paraphrase
import fairseq_para.tasks.paraphrase_multitask  # noqa: F401
from fairseq_para.errors import USER_ERROR_STATUS, InputError
from fairseq_para.memory import reuse_freed_memory
from fairseq_para.patches.checkpoints import guard_fairseqs_checkpoints
from fairseq_para_shim import mend_checkpoint_loading

_ABOUT_FLAGS = re.compile(r"(^|\s)--[a-z]|^The dataset is empty")


def _as_mistake(error: BaseException) -> str | None:
    """The message for a user's mistake, or None for a fault that needs its traceback."""
    if isinstance(error, FileExistsError) and "fairseq_cli.preprocess" in sys.modules:
        return f"{error} already exists; use a new --destdir"
    # fairseq refuses flags with bare assertions and exceptions, whose messages are enough.
    is_bare = type(error) in (AssertionError, ValueError, Exception)
    if isinstance(error, InputError | OSError) or (is_bare and _ABOUT_FLAGS.search(str(error))):
        return str(error)
    return None


def _report_mistakes_in_one_line() -> None:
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


mend_checkpoint_loading()
if "fairseq_cli" in sys.modules:
    _report_mistakes_in_one_line()
    guard_fairseqs_checkpoints()
    reuse_freed_memory()
    gc.freeze()  # Spares each collection, and the exit, a walk over all that was imported.
