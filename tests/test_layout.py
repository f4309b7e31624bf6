"""The order of imports that docs/architecture.md describes."""

import ast

import pytest
from commands import ROOT

LAYERS = [
    "errors",
    "formats",
    "memory",
    "config",
    "corpora",
    "layers",
    "entailment",
    "defaults",
    "evaluation",
    "modules",
    "rewards",
]
LAYERS += ["checkpoints", "data", "decoding"]
LAYERS += ["fused_adam", "models", "criterions", "tasks", "plugin", "workflows", "cli"]
BANNED = dict.fromkeys(LAYERS[:9], ("torch", "fairseq"))
BANNED |= dict.fromkeys(["layers", "entailment", "modules", "rewards"], ("fairseq",))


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
