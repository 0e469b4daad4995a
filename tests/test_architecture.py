"""What import-linter cannot see: cycles between single files, and names within a module."""

import ast
import importlib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from tests.test_public_api import PUBLIC

SOURCE = Path(__file__).parent.parent / "src"
ROLE_FILES = sorted(SOURCE.glob("rolebound/roles/*/**/*.py"))


def module_of(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts)


def imports_of(path):
    """Each module and name that a file imports from the library, for typing alone too."""
    return [
        (node.module, alias.name)
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("rolebound")
        for alias in node.names
    ]


@pytest.mark.parametrize("package", ["_core", "_work", "_engine", "policies"])
def test_a_package_has_no_import_cycle(package):
    graph = {
        module_of(path): {each for m, name in imports_of(path) for each in (m, f"{m}.{name}")}
        for path in (SOURCE / "rolebound" / package).rglob("*.py")
    }
    assert set(TopologicalSorter(graph).static_order()) > graph.keys()


@pytest.mark.parametrize("path", ROLE_FILES, ids=module_of)
def test_a_built_in_role_imports_only_public_names(path):
    own_package = ".".join(module_of(path).split(".")[:3])
    for module, name in imports_of(path):
        if not module.startswith(own_package):
            assert module.removeprefix("rolebound") in PUBLIC, f"{module} is internal"
            is_module = f"{module}.{name}".removeprefix("rolebound") in PUBLIC
            assert is_module or name in importlib.import_module(module).__all__, name
