"""Wall time and peak memory of `fairseq-para fit`, start-up and test decoding included.

Usage: python benchmarks/fit.py TRAIN TEST [FIT_FLAGS...]
"""

import sys
import tempfile

import measure


def main(train: str, test: str, *flags: str) -> int:
    with tempfile.TemporaryDirectory() as out:
        command = ["fit", "--train", train, "--test", test, "--out", out, *flags]
        return measure.main(sys.executable, "-m", "fairseq_para", *command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
