"""The order of imports that docs/architecture.md describes."""

import ast

import pytest
from commands import ROOT

PLAIN = ["errors", "registered", "memory", "progress", "files", "text", "values", "codec"]
PLAIN += ["answering", "serving", "datasets", "english"]
WITH_TORCH = ["modules", "pretrained", "entailment", "rewards", "evaluation"]
ADAPTERS = [
    "config",
    "patches",
    "data",
    "decoding",
    "optim",
    "models",
    "criterions",
    "tasks",
    "plugin",
]
JOBS = ["training", "parsing", "paraphrasing", "augmenting", "api", "cli"]
LAYERS = [*PLAIN, *WITH_TORCH, *ADAPTERS, *JOBS]
BANNED = dict.fromkeys(WITH_TORCH, ("fairseq",))
BANNED |= dict.fromkeys([*PLAIN, "evaluation"], ("torch", "fairseq"))


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = [node.module] if isinstance(node, ast.ImportFrom) else []
            yield from (".".join([*module, alias.name]).split(".") for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_above_it(layer):
    package = ROOT / "fairseq_para"
    paths = {*package.glob(f"{layer}.py"), *package.glob(f"{layer}/**/*.py")}
    assert paths
    # That file is fairseq's way in when the shim is off.
    for path in paths - {package / "tasks/__init__.py"}:
        for top, *rest in imported_names(path):
            assert top not in BANNED.get(layer, ()), path
            if top == "fairseq_para" and rest:
                assert LAYERS.index(rest[0]) <= LAYERS.index(layer), path


def test_every_part_of_the_package_has_a_layer():
    parts = {path.stem for path in (ROOT / "fairseq_para").glob("[a-z]*")}
    assert parts - {"py"} == {*LAYERS}
