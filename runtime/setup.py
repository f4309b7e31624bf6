"""Builds the runtime from the modules of fairseq_para that its two entry points import.

They are copied under another package name, so the code exists once, and both can be installed.
"""

import ast
import re
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

HERE = Path(__file__).resolve().parent
SOURCE, PACKAGE = "fairseq_para", "fairseq_para_runtime"
ENTRY_POINTS = {"__init__.py": HERE / "interface.py", "__main__.py": HERE / "command.py"}
DATA = ("py.typed", "serving/page.html")


def imported_by(path: Path) -> list[str]:
    """The package's files that it names, with the `__init__.py` of each folder on the way."""
    names = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(f"{SOURCE}."):
            module = str(node.module).removeprefix(f"{SOURCE}.").replace(".", "/")
            names += [f"{module}.py", f"{module.partition('/')[0]}/__init__.py"]
            names += (f"{module}/{alias.name}.py" for alias in node.names)
    return [name for name in names if (HERE.parent / SOURCE / name).is_file()]


def shipped_files() -> dict[str, Path]:
    files, unread = dict(ENTRY_POINTS), [*ENTRY_POINTS.values()]
    while unread:
        for name in {*imported_by(unread.pop())} - files.keys():
            files[name] = HERE.parent / SOURCE / name
            unread.append(files[name])
    return files | {name: HERE.parent / SOURCE / name for name in DATA}


class BuildFromTheTrainer(build_py):
    def run(self) -> None:
        for name, path in shipped_files().items():
            text = re.sub(rf"\b{SOURCE}\b", PACKAGE, path.read_text(encoding="utf-8"))
            (copy := Path(self.build_lib, PACKAGE, name)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    setup(
        packages=[PACKAGE], package_dir={PACKAGE: "."}, cmdclass={"build_py": BuildFromTheTrainer}
    )
