"""The checks that `init` guesses from a project's files."""

import json

import pytest

from rolebound.cli._setup.checks import Found, find_checks
from rolebound.cli._setup.project import project_files
from tests.cli.support import Project
from tests.support.repos import make_repo

PYTEST = {"tests/test_a.py": "def test_a(): ..."}
UNITTEST = "import unittest\nclass A(unittest.TestCase): ..."
VENV = {".venv/pyvenv.cfg": "home = /usr", ".venv/bin/python": ""}


def venv(*tools):
    return VENV | {f".venv/bin/{tool}": "" for tool in tools}


def package(scripts, *packages, **fields):
    manifest = {"scripts": scripts, "devDependencies": dict.fromkeys(packages, "1"), **fields}
    return {"package.json": json.dumps(manifest)}


@pytest.fixture
def guess(tmp_path, monkeypatch):
    """The commands, and the reasons for what is left out, on a machine with only uv and clippy."""

    def guess(files):
        project = Project(make_repo(tmp_path / "shop", {"README": ""}))
        for path, text in files.items():
            project.write(path, text)
        listed = project_files(project.folder)
        monkeypatch.setattr("shutil.which", lambda name, **_: name in ("uv", "cargo-clippy"))
        guesses = find_checks(project.folder, listed)
        reasons = " ".join(g.reason for g in guesses if not isinstance(g, Found))
        return [g.command for g in guesses if isinstance(g, Found)], reasons

    return guess


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (PYTEST, ["python3 -m pytest"]),
        (PYTEST | venv("pytest"), [".venv/bin/python -m pytest"]),
        (PYTEST | {"py/pyvenv.cfg": "", "py/bin/pytest": ""}, ["py/bin/python -m pytest"]),
        (PYTEST | venv() | {"uv.lock": ""}, ["uv run python -m pytest"]),
        (
            PYTEST | {"poetry.lock": 'name = "mypy"', "mypy.ini": "[mypy]\nfiles = a"},
            ["poetry run python -m pytest", "poetry run mypy"],
        ),
        (
            PYTEST | venv() | {"pyproject.toml": "[project.scripts]\nshop = 'a:b'"},
            ['PATH="$PWD/.venv/bin:$PATH" python -m pytest'],
        ),
        ({"tests/test_a.py": UNITTEST}, ["python3 -m unittest discover -s tests"]),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, ["python3 -m unittest"]),
        ({"a_test.py": UNITTEST}, ["python3 -m unittest discover -p '*_test.py'"]),
        ({"test_a.py": UNITTEST} | venv("pytest"), [".venv/bin/python -m pytest"]),
        ({"test.py": UNITTEST} | venv("pytest"), [".venv/bin/python -m unittest"]),
        ({"manage.py": "", "shop/tests.py": ""}, ["python3 manage.py test"]),
        (VENV | {".venv/lib/test_a.py": ""}, []),
        (
            venv("ruff", "flake8", "mypy", "pyright")
            | {"src/a.py": "", "pyproject.toml": "[tool.ruff]\n[tool.mypy]", "tox.ini": "[flake8]"},
            [".venv/bin/ruff check --no-fix", ".venv/bin/flake8", ".venv/bin/mypy src"],
        ),
        (package({"test": "jest --watchAll=false"}), ["npm test"]),
        (package({"test": "vitest"}) | {"yarn.lock": ""}, ["CI=true yarn test"]),
        (package({"test": "vitest run"}, packageManager="pnpm@10"), ["pnpm test"]),
        (package({"test": "jest --watch", "test:ci": "jest"}), ["npm run test:ci"]),
        (package({"test": "jest --watch"}, "jest"), ["npx --no -- jest"]),
        (package({"test": "npm run lint && jest", "lint": "eslint"}), ["npm test"]),
        (
            package({"test": "jest", "pretest": "tsc"}, "typescript") | {"tsconfig.json": ""},
            ["npm test"],
        ),
        (package({"lint": "eslint --fix-dry-run"}), ["npm run lint"]),
        (
            package({"typecheck": "tsc"}, "typescript") | {"tsconfig.json": ""},
            ["npm run typecheck"],
        ),
        (package({}, "typescript") | {"tsconfig.json": "{}"}, ["npx --no -- tsc --noEmit"]),
        (package({"test": "pnpm run '/^test:.*/'", "test:types": "tsc"}), ["npm test"]),
        (package({"test": "jest"}) | {"bun.lock": ""}, ["bun run test"]),
        (
            {"pyproject.toml": "", "uv.lock": "", "api/pyproject.toml": "", "api/test_a.py": ""},
            ["cd api && uv run python -m pytest"],
        ),
        ({"go.mod": "", "Makefile": "test:"}, ["go test ./...", "go vet ./..."]),
        ({"Cargo.toml": "[package]"}, ["cargo test"]),
        (
            {"Cargo.toml": "[workspace.lints.clippy]", "a/Cargo.toml": ""},
            ["cargo test --workspace", "cargo clippy --workspace --all-targets"],
        ),
        ({"Makefile": "test := 1\nall check: a\n\ttrue"}, ["make check"]),
        (
            {"my app/Cargo.toml": "", "examples/a/go.mod": "", "a/b/c/go.mod": ""},
            ["cd 'my app' && cargo test"],
        ),
        (
            package({})
            | {"pnpm-lock.yaml": "", "web/package.json": '{"scripts": {"test": "ava"}}'},
            ["cd web && pnpm test"],
        ),
        (
            venv("pytest") | {"api/setup.py": "", "api/test_a.py": ""},
            ["cd api && ../.venv/bin/python -m pytest"],
        ),
        ({"Cargo.toml": "[workspace]\na = 1".encode("utf-16")}, ["cargo test --workspace"]),
    ],
)
def test_the_checks_of_a_project(guess, files, commands):
    assert guess(files)[0] == commands


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (package({"test": 'echo "Error: no test specified" && exit 1'}), "is a placeholder"),
        (package({"test": "echo none"}), "is a placeholder"),
        (package({"test": "mocha -w"}), "waits"),
        (package({"test": "ng test"}), "waits"),
        (package({"test": "run-s test:*", "test:a": "vitest watch"}), "waits"),
        (package({"test": "jest -u"}), "changes files"),
        (package({"lint": "yarn style", "style": "prettier -w ."}), "changes files"),
        (package({"lint": "eslint . --fix"}), "changes files"),
        (
            package({"lint": "pnpm -r lint"})
            | {"web/package.json": '{"scripts": {"lint": "biome check --write"}}'},
            "changes files",
        ),
        ({"package.json": "{"}, "package.json is not JSON"),
        ({"a.py": "", "mypy.ini": ""} | VENV, "mypy is configured, but not installed"),
    ],
)
def test_what_would_not_do_is_left_out_with_the_reason(guess, files, reason):
    commands, reasons = guess(files)
    assert commands == []
    assert reason in reasons


def test_a_script_that_only_announces_its_work_is_no_placeholder(guess):
    assert guess(package({"test": "jest", "pretest": "echo testing"}))[0] == ["npm test"]
