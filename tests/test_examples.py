"""Runs the shell and Python examples of the README and the guides, as a reader would.

A page's examples run in order in one folder, and the shell's in a real bash. The commands are the
real ones, with toy data and toy models, and each training stops after one update.
"""

import importlib
import os
import pkgutil
import re
from types import SimpleNamespace

import doc_files
import fairseq_cli.train
import pytest
from chat_server import chat_server, rewrite
from commands import ROOT, run, write
from manual import CONTRIBUTING, GUIDES, blocks
from toy_generators import tiny_t5
from warm import warm_commands

import fairseq_para
from fairseq_para.answering.limits import PARAPHRASE_LENGTH
from fairseq_para.paraphrasing.writers.choice import DEFAULT_WRITER
from fairseq_para.paraphrasing.writers.server import ServerWriter
from fairseq_para.parsing.sweep import Grid, Sweep
from fairseq_para.text.language import LanguageWatch

SERVER_VARIABLE = "TOY_WRITER_URL"
# By page, and by the block's first line.
NOT_RUN = {
    ("README.md", "scripts/quickstart.sh"): "it installs, trains at full size and runs these tests",
    ("README.md", "pip install 'pip<24.1'"): "it installs, as test_install.py does with a wheel",
    ("CONTRIBUTING.md", "scripts/test.sh -m quick"): "it runs these tests",
    ("shipping.md", "fairseq-para fit --train my-bot --out model"): "test_deploying.py runs it",
    ("shipping.md", "pip install ./runtime"): "it installs, as test_deploying.py does",
    ("README.md", "fairseq-para fit --train my-bot --out bot-model"): "it serves until stopped",
}
PYTHON_RUN_ELSEWHERE = {"shipping.md": "test_shipping.py"}
FILES = {
    "README.md": doc_files.parsing_files,
    "your-data.md": doc_files.parsing_files,
    "augmenting.md": doc_files.parsing_files,
    "paraphrasing.md": doc_files.paraphrasing_files,
    "verifying.md": doc_files.paraphrasing_files,
    "erap.md": doc_files.paraphrasing_files,
}


def examples(page):
    languages = ["sh"] if page.name in PYTHON_RUN_ELSEWHERE else ["sh", "python"]
    found = (block for block in blocks(page) if block.language in languages)
    return [block for block in found if (page.name, block.name) not in NOT_RUN]


def make_small(patch, empty_folder):
    train, search = fairseq_cli.train.main, Sweep.run

    def train_briefly(config):
        config.optimization.max_update = 1
        train(config)

    def search_first_values(sweep, grid):
        return search(sweep, Grid(*(values[:1] for values in grid)))

    def toy_writer(name, device):
        assert name == DEFAULT_WRITER
        return ServerWriter(name, os.environ[SERVER_VARIABLE], parallel=1)

    patch.setattr(fairseq_cli.train, "main", train_briefly)
    # A model that has learned nothing writes until it is stopped.
    patch.setitem(PARAPHRASE_LENGTH, "max_len_a", 0)
    patch.setitem(PARAPHRASE_LENGTH, "max_len_b", 4)
    patch.setattr("fairseq_para.answering.limits._FAIRSEQ_MAX_LEN", 4)
    patch.setattr(Sweep, "run", search_first_values)
    patch.setattr("fairseq_para.parsing.sweep.sys", SimpleNamespace(executable="python"))
    patch.setattr("fairseq_para.paraphrasing.writers.local.LocalWriter", toy_writer)
    # A model that has no toy must fail, whatever this machine could fetch or has cached.
    patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(empty_folder))


def load_once():
    """What each command would otherwise load for itself."""
    for module in pkgutil.walk_packages(fairseq_para.__path__, "fairseq_para."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    LanguageWatch().read(doc_files.SENTENCES[0])


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a script in a folder. Any address in it is replaced by that of the toy server."""
    load_once()
    with pytest.MonkeyPatch.context() as patch:
        make_small(patch, tmp_path_factory.mktemp("hub"))
        with (
            warm_commands() as commands,
            chat_server(lambda text, seed: rewrite(doc_files.reworded(text))) as server,
        ):
            patch.undo()  # The commands' own process has been forked with the patches.
            path = f"{commands}{os.pathsep}{os.environ['PATH']}"
            variables = {"PATH": path, SERVER_VARIABLE: server.url, "TAUGHT": "2"}

            def shell(code, folder, language="sh"):
                script = folder / ("example.py" if language == "python" else "example.sh")
                write(script, [re.sub(r"https?://[\w.:/-]+", server.url, code)])
                start = ["python"] if language == "python" else ["bash", "-euo", "pipefail"]
                return run(*start, script, cwd=folder, env=variables)

            yield shell


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    return tiny_t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture
def folder(agreeable, generator, tmp_path):
    doc_files.furnish(tmp_path, agreeable, generator)
    return tmp_path


@pytest.mark.parametrize("page", [*filter(examples, [*GUIDES, CONTRIBUTING])], ids=lambda x: x.name)
def test_a_pages_examples_run_in_order(page, shell, folder):
    doc_files.add(folder, FILES.get(page.name, dict)())
    for block in examples(page):
        doc_files.do_the_readers_part(block.code, folder)
        result = shell(block.code, folder, block.language)
        assert result.status == 0, f"{block.code}\n{result.err[-3000:]}"
        if "verify" in block.code and block.output:  # A rule gives this answer, and no model.
            assert result.out == block.output
        elif block.output:
            assert result.out.count("\n") == block.output.count("\n"), block.code


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("fairseq-para verify pairs.tsv --strict | cat", "unrecognized arguments: --strict"),
        ("fairseq-para label absent.tsv\ntrue", "absent.tsv is not a file"),
        (
            "fairseq-para label pairs.tsv --oracle cross-encoder/nli-deberta-v3-xsmall",
            "cannot load",
        ),
    ],
)
def test_a_broken_example_fails(code, complaint, shell, folder):
    doc_files.add(folder, doc_files.paraphrasing_files())
    assert complaint in shell(code, folder).refusal()


@pytest.mark.parametrize(("page", "name"), NOT_RUN)
def test_an_example_that_cannot_run_is_still_in_the_manual(page, name):
    (path,) = (x for x in [*GUIDES, CONTRIBUTING] if x.name == page)
    (block,) = (block for block in blocks(path) if block.name == name)
    for script in re.findall(r"^(\S+/\S+)", block.code, re.M):
        assert os.access(ROOT / script, os.X_OK), script
