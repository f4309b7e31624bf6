"""Commands in a fork of the test process, which saves importing torch and fairseq each time."""

import importlib
import logging
import os
import sys
import traceback

from fairseq_para.training.commands import Command, end_with_parent

start_in_a_new_process = Command._start


def fork(job, stdin, out, err):
    """The child's id. It has the three descriptors as its streams, and ends with `job`'s status."""
    if child := os.fork():
        return child
    status = 1
    try:
        for number, descriptor in enumerate((stdin, out, err)):
            os.dup2(descriptor, number)
        sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
        sys.stdout, sys.stderr = (os.fdopen(x, "w", 1, "utf-8", closefd=False) for x in (1, 2))
        try:
            status = job() or 0
        except Exception:
            sys.excepthook(*sys.exc_info())
    except SystemExit as stop:
        status = stop.code or 0
        if not isinstance(status, int):
            print(status, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status if isinstance(status, int) else 1)


def wait(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def fairseq_main(name, arguments):
    sys.argv = ["-c", *arguments]
    layout = "%(asctime)s | %(levelname)s | %(name)s | %(message)s"
    logging.basicConfig(stream=sys.stdout, level="INFO", format=layout, force=True)
    importlib.import_module(f"fairseq_cli.{name}").cli_main()


class ForkedFairseq:
    """The part of `subprocess.Popen` that `Command.run` uses."""

    def __init__(self, name, arguments):
        def job():
            end_with_parent()
            fairseq_main(name, arguments)

        reader, writer = os.pipe()
        with open(os.devnull) as nothing:
            self._id = fork(job, nothing.fileno(), writer, writer)
        os.close(writer)
        self.stdout = os.fdopen(reader, encoding="utf-8", errors="replace")

    def send_signal(self, number):
        os.kill(self._id, number)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stdout.close()
        self.returncode = wait(self._id)
