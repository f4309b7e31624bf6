"""The command `fairseq-para-runtime`."""

import sys

from fairseq_para.cli import predict, serve
from fairseq_para.cli.program import command_line, run_command


def main() -> int:
    description = "Answer requests with a folder of `fairseq-para export`."
    return run_command(command_line("fairseq-para-runtime", description, [predict, serve]), None)


if __name__ == "__main__":
    sys.exit(main())
