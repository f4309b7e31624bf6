import os

# Before torch loads: forks are only safe with one thread, and results then repeat exactly.
os.environ["OMP_NUM_THREADS"] = "1"

from pathlib import Path

import pytest
from commands import JOINT, TRAIN, binarize, stock
from hypothesis import settings
from toy import UNSEEN, toy_rows

import fairseq_para.plugin  # noqa: F401

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("FAIRSEQ_PARA_DATA")
    if not folder:
        pytest.skip("set FAIRSEQ_PARA_DATA to a folder with overnight/ and overnight-tsv/")
    return Path(folder)


@pytest.fixture(scope="session")
def data_bin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    return binarize(folder, train=toy_rows(40, seed=1), valid=toy_rows(4, seed=2), test=UNSEEN)


@pytest.fixture(scope="session")
def trained(data_bin, tmp_path_factory):
    """The checkpoint of a joint model that has learned the toy task."""
    folder = tmp_path_factory.mktemp("trained")
    length = ["--max-epoch", 15, "--validate-interval", 15, "--save-interval", 15]
    stock("train", data_bin, *TRAIN, *JOINT, *length, "--save-dir", folder).ok()
    return folder / "checkpoint_best.pt"
