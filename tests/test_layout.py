"""The package's structure: imports go one way, and a file keeps its private names to itself."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "fastroc"
LAYERS = [
    "errors _base _options",
    "_engine",
    "_readers",
    "_rows",
    "_state",
    "_backends",
    "_stats",
    "_results",
    "_api",
    "_present",
    "metrics plot",
    "_report",
    "_cli __main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
FRONT_ENDS = ("_present", "metrics", "plot", "_report", "_cli")
NUMBA_FILE = "fastroc._engine.jit"
NAMED_TUPLE_METHODS = {"_replace", "_asdict", "_fields", "_make"}
DOCUMENTED_BY_PYTHON = {"_getframe"}
PYARROWS = {"fastroc._readers.datasets": {"_get_fragments", "_scan_options"}}
"""PyArrow has no public way to these."""


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in sorted(PACKAGE.rglob("*.py"))}


@cache
def tree(path):
    return ast.parse(path.read_text())


def written_imports(path):
    """The module and the name of each import in a file, in functions and for type checkers too."""
    folder = path.relative_to(PACKAGE.parent).parts[:-1]
    for node in ast.walk(tree(path)):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = folder[: len(folder) - node.level + 1] if node.level else ()
            module = ".".join([*base, *filter(None, [node.module])])
            yield from ((module, alias.name) for alias in node.names)


PUBLIC_HOMES = {name: module for module, name in written_imports(PACKAGE / "__init__.pyi")}


def own_imports(path):
    """The modules of the package that a file imports. A public name counts as the module that it comes from."""
    for module, name in written_imports(path):
        if f"{module}.{name}" in FILES:
            yield f"{module}.{name}"
        elif module == "fastroc":
            yield PUBLIC_HOMES.get(name, module)
        elif module in FILES:
            yield module


def package_of(module):
    return module.split(".")[1]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def foreign_private_names(source):
    """The private attributes that some code uses, and does not itself define."""
    defined, used = set(), set()
    for node in ast.walk(source):
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                targets = getattr(member, "targets", [getattr(member, "target", member)])
                defined |= {getattr(target, "id", getattr(target, "name", None)) for target in targets}
        elif isinstance(node, ast.Attribute):
            on_itself = isinstance(node.value, ast.Name) and node.value.id == "self"
            (defined if on_itself and isinstance(node.ctx, ast.Store) else used).add(node.attr)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("getattr", "setattr", "hasattr"):
            used.add(str(getattr(node.args[1], "value", "")))
    return set(filter(is_private, used)) - defined - NAMED_TUPLE_METHODS - DOCUMENTED_BY_PYTHON


def test_no_package_imports_one_in_front_of_it():
    for module, path in FILES.items():
        for imported in own_imports(path):
            if "fastroc" not in (module, imported):
                assert LEVEL[package_of(imported)] <= LEVEL[package_of(module)], f"{module} imports {imported}"


def test_no_imports_form_a_cycle():
    graph = {module: set(own_imports(path)) - {module} for module, path in FILES.items()}
    assert "fastroc._state.saving" in graph["fastroc._state.adding"]  # That import is inside a function.
    TopologicalSorter(graph).prepare()  # Its error lists the cycle.


def test_no_file_uses_the_private_attributes_of_another():
    found = {module: foreign_private_names(tree(path)) for module, path in FILES.items() if module != NUMBA_FILE}
    assert {module: names for module, names in found.items() if names} == PYARROWS


@pytest.mark.parametrize(
    "code, names",
    [
        ("result._table", {"_table"}),
        ("other._state = 1", {"_state"}),
        ("getattr(result, '_table')", {"_table"}),
        ("class A(B):\n def f(self): return self._inherited", {"_inherited"}),
        ("class A:\n _a: int\n def _f(self, other): self._b = other._a, other._b, other._f()", set()),
    ],
)
def test_private_attributes_are_found(code, names):
    assert foreign_private_names(ast.parse(code)) == names


def test_no_file_imports_a_private_name():
    for module, path in FILES.items():
        for source, name in written_imports(path):
            if name is not None and is_private(name) and f"{source}.{name}" not in FILES:
                pytest.fail(f"{module} imports {name} from {source}")


def test_front_ends_use_the_core_only_through_its_public_names():
    allowed = {"errors", "_base", *FRONT_ENDS}
    for module, path in FILES.items():
        if module != "fastroc" and package_of(module) in FRONT_ENDS:
            for source, name in written_imports(path):
                source = f"{source}.{name}" if f"{source}.{name}" in FILES else source
                is_declared = (package_of(module), source) == ("metrics", "fastroc._api.sklearn_core")
                if source.startswith("fastroc.") and not is_declared:
                    assert package_of(source) in allowed, f"{module} imports {source}"


def importers_of(library):
    return {
        module
        for module, path in FILES.items()
        if any(source.split(".")[0] == library for source, _ in written_imports(path))
    }


def test_libraries_stay_behind_their_seams():
    assert importers_of("numba") | importers_of("llvmlite") == {NUMBA_FILE}
    assert "_engine" not in map(package_of, importers_of("pyarrow"))
    assert set(map(package_of, importers_of("distributed"))) == {"_backends", "_cli"}
