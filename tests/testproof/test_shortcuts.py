"""What a run of the checks leaves out or reuses changes no verdict."""

import pytest

from rolebound.testproof.linter_steps import without_linters
from rolebound.testproof.sources import bodies
from tests.support.programs import needs
from tests.support.proof import (
    EMPTY,
    FIX,
    LEGACY,
    SHOP,
    TOTAL,
    InMemory,
    OnDisk,
    append,
    edited,
    finish,
    git,
    play,
    refused,
    working,
)

PACKAGE = """{"scripts": {
  "lint": "eslint src && tsc --noEmit", "mend": "eslint --fix src", "build": "tsc",
  "prestyle": "node generate.js", "style": "eslint .", "test": "jest"
}}"""


def script_of(step):
    return f"{step}\n{PACKAGE}" if "npm" in step else step


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("mypy", ""),
        ("pytest && mypy --strict src", "pytest"),
        ("uv run ruff check . && python -m flake8 && pytest -q", "pytest -q"),
        ("npm run lint && npm test", "npm test"),
        ('npx eslint "src/**/*.ts" && npx tsc --noEmit && npx jest', "npx jest"),
        ("go vet ./... && go test ./...", "go test ./..."),
    ],
)
def test_a_step_that_only_lints_is_left_out(command, left):
    assert without_linters(command, script_of) == left


@pytest.mark.parametrize(
    "command",
    [
        "tsc && node --test",
        "tsc --noEmit false && node --test",
        "npm run build && npm test",
        "npm run mend && npm test",
        "npm run style && npm test",
        "cd web && npm run lint && npm test",
        "ruff format && pytest",
        "mypy > found.txt && python compare.py",
        "mypy --html-report out && python compare.py",
        "mypy; pytest",
        "mypy\npytest",
        "mypy || pytest",
        "mypy $(python generate.py) && pytest",
        "sh -c 'pytest && mypy && true'",
        "pytest tests/mypy",
        "mypyc shop.py && pytest",
    ],
)
def test_a_step_that_may_do_more_is_kept(command):
    assert without_linters(command, script_of) == command


GREEN = edited(SHOP, [FIX, ("ruff.toml", 'lint.select = ["F"]\n')])
BREAK = ("shop.py", "sum(prices)", "sum(prices) or 1")
RUFF, PYTEST = "ruff check --no-cache", "python -m pytest -q"


def commands(run, purpose):
    noted = (event.data for event in run.events if getattr(event, "subject", "") == "check_run")
    return [note["command"] for note in noted if note["purpose"] == purpose]


@pytest.mark.slow
@pytest.mark.usefixtures("plain_pytest")
class TestTheOldTests:
    @pytest.mark.parametrize("checks", [[RUFF, PYTEST], [f"{RUFF} && {PYTEST}"]])
    def test_are_run_without_the_linter(self, tmp_path, checks):
        project = OnDisk(tmp_path, GREEN)
        with working(project, checks=checks) as run:
            project.commit(BREAK, (TOTAL, "total([]) == 0", "total([]) == 1"))
            assert refused(finish(run)) == {"old_tests_pass": [EMPTY]}
        assert commands(run, "as first written") == [PYTEST]

    def test_are_run_with_it_if_its_settings_changed_too(self, tmp_path):
        lax = ("tests/ruff.toml", 'lint.select = ["E9"]\n')
        edits = [lax, (TOTAL, "from shop", "import os\nfrom shop")]
        reply, _ = play(OnDisk(tmp_path, GREEN), *edits, checks=[RUFF, PYTEST])
        assert refused(reply) == {"old_tests_pass": [RUFF]}

    def test_are_run_with_it_if_no_runner_runs_them(self, tmp_path):
        """In this format only the exit code is known, so it is their only result."""
        types = "mypy -O json --cache-dir /dev/null tests/typed.py"
        typed = ("tests/typed.py", "from rates import RATE\n\nrate: int = RATE\n")
        project = OnDisk(tmp_path, edited(GREEN, [("rates.py", "RATE = 1\n"), typed]))
        edits = [("rates.py", "1", "'1'"), ("tests/typed.py", "int", "object")]
        reply, _ = play(project, *edits, checks=[types, PYTEST])
        assert refused(reply) == {"old_tests_pass": [types]}

    def test_are_all_run_though_tests_were_only_added(self, tmp_path):
        """A new test can leave behind what an old one then needs, and only by calling the code."""
        rate = "RATE = [0]\n\n\ndef set_rate(rate):\n    RATE[0] = rate\n    return rate\n"
        files = edited(GREEN, [append("shop.py", rate), ("shop.py", "return 0", "return RATE[0]")])
        leak = "from shop import set_rate\n\n\ndef test_rate():\n    assert set_rate(0) == 0\n"
        edits = [("shop.py", "RATE = [0]", "RATE = [9]"), ("tests/test_a_rate.py", leak)]
        reply, _ = play(OnDisk(tmp_path, files), *edits)
        assert refused(reply) == {"old_tests_pass": [LEGACY]}


def of_legacy(name):
    return f"from shop import legacy\n\n\ndef test_{name}():\n    assert legacy() == 0\n"


# test_a.py is the shortest file of tests, which is always parsed.
WIDE = edited(GREEN, [(f"tests/test_{name}.py", of_legacy(name)) for name in ("a", "bb", "cc")])
MORE = append(TOTAL, "\n\ndef test_one():\n    assert total([1]) == 1\n")


@pytest.fixture
def parsed(monkeypatch):
    paths, read = set(), bodies.read_module
    monkeypatch.setattr(
        bodies, "read_module", lambda path, data: paths.add(path) or read(path, data)
    )
    return paths


def test_files_that_no_edit_reaches_are_not_parsed(parsed):
    reply, _ = play(InMemory(WIDE), MORE)
    assert reply.ok
    assert parsed == {TOTAL, "tests/test_a.py"}


@pytest.mark.parametrize("home", ["test_helpers", "helpers"])
def test_an_unedited_test_that_is_gutted_through_another_file_is_seen(home):
    helper = "def same(a, b):\n    assert a == b\n\n\ndef test_same():\n    assert len([]) == 0\n"
    user = f"from tests.{home} import same\n\n\ndef test_sums():\n    same(sum([1, 1]), 2)\n"
    files = edited(WIDE, [(f"tests/{home}.py", helper), ("tests/test_sums.py", user)])
    reply, _ = play(InMemory(files), (f"tests/{home}.py", "assert a == b", "pass"))
    assert refused(reply) == {"suite_not_weakened": ["tests/test_sums.py::test_sums"]}


def test_a_test_that_is_gutted_of_another_files_assertion_is_seen():
    helper = "def same(a, b):\n    assert a == b\n\n\ndef test_same():\n    assert len([]) == 0\n"
    user = "from tests.test_kit import same\n\n\ndef test_sums():\n    same(sum([1, 1]), 2)\n"
    files = edited(WIDE, [("tests/test_kit.py", helper), ("tests/test_sums.py", user)])
    reply, _ = play(InMemory(files), ("tests/test_sums.py", "same(sum([1, 1]), 2)", "sum([1, 1])"))
    assert refused(reply) == {"suite_not_weakened": ["tests/test_sums.py::test_sums"]}


def test_every_file_is_parsed_once_an_old_test_fails_as_first_written(parsed):
    reply, _ = play(InMemory(WIDE), BREAK, (TOTAL, "total([]) == 0", "total([]) == 1"))
    assert refused(reply) == {"old_tests_pass": [EMPTY]}
    assert parsed == {path for path in WIDE if path.startswith("tests/test_")}


def test_a_new_file_that_is_never_run_is_still_named():
    _, lines = play(InMemory(WIDE), ("other/test_new.py", of_legacy("new")))
    assert "These new tests were never run by the checks: other/test_new.py::test_new." in lines


def manifest(name):
    return (
        f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    )


@pytest.mark.slow
@needs("cargo")
def test_cargo_builds_a_dependency_once_and_the_project_anew_each_time(tmp_path, monkeypatch):
    log = tmp_path / "built"
    count = f"let mut log = std::fs::read(\"{log}\").unwrap_or_default(); log.push(b'x');"
    tax = {"Cargo.toml": manifest("tax"), "src/lib.rs": "pub const RATE: i32 = 2;\n"}
    tax["build.rs"] = f'fn main() {{ {count} std::fs::write("{log}", log).unwrap(); }}\n'
    OnDisk(tmp_path / "tax", tax)
    commit = git(tmp_path / "tax", "rev-parse", "HEAD")
    dependency = f'[dependencies]\ntax = {{ git = "file://{tmp_path}/tax", rev = "{commit}" }}\n'
    # Cargo is not told that this reads price.txt, and leaves what it wrote last time.
    build = """fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        let out = std::env::var("OUT_DIR").unwrap() + "/price.rs";
        let _ = std::fs::copy("price.txt", out);
    }"""
    code = 'pub const PRICE: i32 = include!(concat!(env!("OUT_DIR"), "/price.rs"));\n'
    files = {
        ".gitignore": "target/\nCargo.lock\n",
        "Cargo.toml": manifest("my-shop") + dependency,
        "build.rs": build,
        "price.txt": "5",
        "src/lib.rs": code + "#[test] fn adds() { assert_eq!(PRICE + tax::RATE, 7); }\n",
    }
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    project = OnDisk(tmp_path / "shop", files)
    with working(project, checks=["cargo test"]) as run:
        assert "1 passed" in run.call("run_checks", {}).text
        project.commit(("price.txt", "6"))
        assert "1 failed" in run.call("run_checks", {}).text
        project.commit(("price.txt", None))
        assert "could not be loaded" in run.call("run_checks", {}).text
    assert log.read_text() == "x"


@pytest.mark.slow
@needs("cargo")
def test_cargo_builds_anew_a_crate_beside_the_folder_that_is_worked_in(tmp_path):
    build = """fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        std::fs::copy("rate.txt", std::env::var("OUT_DIR").unwrap() + "/rate.rs").unwrap();
    }"""
    files = {
        ".gitignore": "target/\nCargo.lock\n",
        "tax/Cargo.toml": manifest("tax"),
        "tax/build.rs": build,
        "tax/rate.txt": "2",
        "tax/src/lib.rs": 'pub const RATE: i32 = include!(concat!(env!("OUT_DIR"), "/rate.rs"));\n',
        "shop/Cargo.toml": manifest("shop") + '[dependencies]\ntax = { path = "../tax" }\n',
        "shop/src/lib.rs": "#[test] fn is_two() { assert_eq!(tax::RATE, 2); }\n",
    }
    project = OnDisk(tmp_path, files)
    project.ports["repo"] = project.folder / "shop"
    with working(project, checks=["cargo test"]) as run:
        assert "1 passed" in run.call("run_checks", {}).text
        project.commit(("tax/rate.txt", "3"))
        assert "1 failed" in run.call("run_checks", {}).text
