"""Imports go one way, from the front ends down to the engine."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "fastroc"
LAYERS = [
    "errors _base _options",
    "_engine",
    "_readers _rows _state _stats _present _results",
    "_api _cluster",
    "metrics plot _report",
    "_cli",
    "__main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def imports(path):
    """The dotted path of everything that a module imports."""
    home = path.relative_to(PACKAGE.parent).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = home[: len(home) - node.level + 1] if node.level else ()
            yield [*base, *(node.module or node.names[0].name).split(".")]


def test_no_package_imports_one_in_front_of_it():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = LEVEL[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for top, inner in (name[:2] for name in imports(path) if name[0] == "fastroc" and len(name) > 1):
            assert LEVEL.get(inner, LEVEL["_api"]) <= own, f"{path} imports {top}.{inner}"


def test_the_engine_knows_no_arrow():
    imported = {name[0] for path in (PACKAGE / "_engine").glob("*.py") for name in imports(path)}
    assert "numba" in imported and "pyarrow" not in imported
