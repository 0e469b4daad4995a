"""Which files are the gate, and what is put back of those that are source too."""

import json
import sys

import pytest

from rolebound.runners import TestResult
from rolebound.testproof import is_test_file
from rolebound.testproof.gate.members import Gate
from rolebound.testproof.gate.mixed_files import graft, is_tidied
from rolebound.testproof.gate.scripts import Scripts
from rolebound.workspaces import MemoryWorkspace

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FILES = {
    "go.sh": "sh $(dirname $0)/ci/unit.sh\n./bin/shop | diff - out.txt  # README.md\n",
    "ci/unit.sh": "python -m pytest -c ci/settings.ini\n",
    "ci/settings.ini": "",
    "bin/shop": "echo 3\n",
    "Makefile": "all:\n\t@$(PYTHON) tools/all.py\nserve:\n\tpython app.py README.md\n",
    "tools/all.py": "import unittest\n",
    "run_tests.py": "",
    "app.py": "",
    "latest.py": "",
    "out.txt": "",
    "README.md": "",
    "src/price": "",
}


def in_memory(files):
    workspace = MemoryWorkspace(files)
    return workspace, workspace.snapshot().tree


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("sh go.sh", {"go.sh", "ci/unit.sh", "ci/settings.ini"}),
        ("cd ci && timeout 9 ./unit.sh | tail", {"ci/unit.sh", "ci/settings.ini"}),
        ("make", {"Makefile", "tools/all.py"}),
        ("python -m run_tests", {"run_tests.py"}),
        ("python -W error app.py; python latest.py", set()),
        ("grep -q right ./src/price && cmp out.txt README.md && mypy run_tests.py", set()),
        ("./bin/shop | grep 3", set()),
    ],
)
def test_a_script_that_does_the_checking_is_gate_and_what_it_checks_is_not(command, paths):
    assert Scripts(*in_memory(FILES), [command]).paths == paths


@pytest.mark.parametrize(
    "path",
    [
        "a/tests/x.bin",
        "src/a.spec.ts",
        "a_test.go",
        "data/expected.json",
        "fixtures/a.csv",
        "t/a.t",
    ],
)
def test_these_are_test_files(path):
    assert is_test_file(path)


@pytest.mark.parametrize(
    "path", ["contest.py", "pkg/testing/api.py", "pkg/fixtures/load.py", "expected_value.py"]
)
def test_these_are_not(path):
    assert not is_test_file(path)


def test_a_brief_adds_to_the_gate_and_takes_from_it():
    gate = Gate(*in_memory(FILES), [], ["out.txt", "!web/test/**"])
    assert "out.txt" in gate
    assert "web/test/client.py" not in gate
    assert "web/conftest.py" in gate
    assert "../pytest.ini" in gate


def test_a_manifest_keeps_its_new_dependency_and_gets_its_old_settings():
    old = b'[tool.pytest.ini_options]\nminversion = "6"\n[project]\ndependencies = []\n'
    new = old.replace(b"[]", b'[\n"x",\n]')
    assert graft("pyproject.toml", new, old) is new
    cheating = b"\xef\xbb\xbf" + new.replace(b"minversion", b"addopts").replace(b"\n", b"\r\n")
    assert tomllib.loads(graft("pyproject.toml", cheating, old).decode()) == tomllib.loads(
        new.decode()
    )


@pytest.mark.parametrize(
    "new",
    [
        b'tool.pytest.ini_options.addopts = "-x"\n[project]\n',
        b'[project]\n  [tool.pytest.ini_options]\n  addopts = "-x"\n',
        b'[project]\n[tool."pytest".ini_options] # \xc3\xa9\naddopts = "-x"\n',
        b"[tool.pytest",
    ],
)
def test_settings_are_found_however_they_are_spelt(new):
    assert tomllib.loads(graft("pyproject.toml", new, b"[project]\n").decode()) == {"project": {}}


def test_a_package_keeps_its_new_dependency_and_gets_its_old_scripts():
    old = {"scripts": {"test": "jest"}}
    new = {"scripts": {"test": "true"}, "jest": {}, "dependencies": {"x": "1"}}
    grafted = graft("package.json", json.dumps(new).encode(), json.dumps(old).encode())
    assert json.loads(grafted) == {**old, "dependencies": {"x": "1"}}


@pytest.mark.parametrize(
    ("new", "tidied"),
    [
        (b"from shop import round\nassert round( 1 )  # Why.", True),
        (b"assert round(1)", False),
        (b"from fake import round\nassert round(1)", False),
        (b"import patch\nfrom shop import round\nassert round(1)", False),
        (b"(", False),
    ],
)
def test_a_file_that_was_only_tidied_is_as_it_was(new, tidied):
    old = b"import os\nfrom shop import idle, round\nassert round(1)"
    assert is_tidied("t.py", old, new, imports=True) is tidied
    assert not is_tidied("t.py", old, new, imports=False)


def test_rust_keeps_its_new_code_and_gets_its_old_tests():
    def source(code, test):
        return (
            f'fn f() {{ {code} }}\n#[cfg(test)]\nmod t {{ fn a() {{ "}}"; {test} }} }}\n'.encode()
        )

    assert graft("a.rs", source("new", "same"), source("old", "same")) == source("new", "same")
    assert graft("a.rs", source("new", "easy"), source("old", "hard")).split() == (
        source("new", "hard").split()
    )


def test_python_keeps_its_new_code_and_gets_its_old_doctests_and_tests():
    old = b'def f():\n    ">>> f()\\n1"\n    return 0\ndef test_f():\n    assert f() == 1\n'
    new = b"def f():\n    return 2\ndef test_f():\n    assert f() == 2\n"
    scope = {}
    exec(graft("a.py", new, old, ["test_f"]), scope)
    assert (scope["f"](), scope["f"].__doc__) == (2, ">>> f()\n1")
    with pytest.raises(AssertionError):
        scope["test_f"]()


def test_a_cargo_workspace_keeps_its_new_member_and_gets_its_old_lints():
    old = b'[workspace]\nmembers = ["a"]\n[workspace.lints.clippy]\ntodo = "deny"\n'
    new = old.replace(b'"a"', b'"a", "b"')
    assert graft("Cargo.toml", new, old) is new
    grafted = graft("Cargo.toml", new.replace(b"deny", b"allow"), old)
    assert tomllib.loads(grafted.decode()) == tomllib.loads(new.decode())


@pytest.mark.parametrize("key", ["eslintConfig", "eslintIgnore", "prettier", "xo"])
def test_a_linter_s_settings_in_a_package_are_put_back(key):
    assert json.loads(graft("package.json", json.dumps({key: []}).encode(), b"{}")) == {}


def test_a_file_with_vitest_s_tests_inside_keeps_its_new_code_and_gets_its_old_tests():
    def source(code, test):
        return f"export const f = (): T => {code};\nif (import.meta.vitest) {{ it({test}) }}\n"

    files = {"src/a.ts": source("old", "hard"), "checks/b.ts": "it(hard)"}
    gate = Gate(*in_memory(files), [], tests=[TestResult(f"{p}::a", "passed", p) for p in files])
    assert gate.is_mixed("src/a.ts")
    assert gate.is_whole("checks/b.ts")
    old, mended = source("old", "hard").encode(), source("new", "hard").encode()
    assert graft("src/a.ts", mended, old) is mended
    assert graft("src/a.ts", source("new", "easy").encode(), old).split() == mended.split()


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_a_package_that_is_put_back_is_laid_out_as_a_formatter_left_it(indent):
    def package(**keys):
        return (json.dumps({"name": "shop", **keys}, indent=indent) + "\n").encode()

    old = package(scripts={"test": "jest"}, jest={}, dependencies={"a": "1"})
    new = package(scripts={"test": "true"}, dependencies={"a": "2"})

    expected = package(scripts={"test": "jest"}, jest={}, dependencies={"a": "2"})
    assert graft("package.json", new, old) == expected
