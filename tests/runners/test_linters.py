"""Findings, from the real linters and from output in the forms of their other versions."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rolebound.runners import Response, govet
from rolebound.runners._commands import commands_of
from rolebound.runners._findings import holds_up
from rolebound.runners._formats import uncoloured
from rolebound.runners._registry import installed
from rolebound.testproof.sources.suppressions import muted
from tests.support.programs import IN_CI


def heard(script, output, files=(), exit_code=1, folder="/w", stderr=""):
    """Each linter's report, by its name."""
    checkout = SimpleNamespace(folder=folder)
    response = Response(checkout, dict, exit_code, output, stderr, script, tuple(files))
    return {r.name: report for r in installed() if r.lints for report in r.read(response)}


def brief(reports):
    return sorted(
        f"{f.tool} {f.file} {f.code}".strip() for r in reports.values() for f in r.findings
    )


def problems(reports):
    return "; ".join(problem for report in reports.values() for problem in report.problems)


class Project:
    def __init__(self, folder, files):
        self.folder, self.files = folder, files
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)

    def run(self, script):
        tools = [os.path.dirname(sys.executable), f"{os.environ.get('NODE_MODULES')}/.bin"]
        path = ":".join([*tools, os.environ["PATH"]])
        for name in {"eslint", "tsc", "pyright", "go", "cargo"} & set(script.split()):
            if not shutil.which(name, path=path) and not IN_CI:
                pytest.skip(f"{name} is not installed")
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script],
            cwd=self.folder,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        self.exit_code, self.output = done.returncode, uncoloured(f"{done.stdout}\n{done.stderr}")
        stdout, stderr = uncoloured(done.stdout), uncoloured(done.stderr)
        return heard(script, stdout, self.files, self.exit_code, str(self.folder), stderr)

    def check(self, script, expected):
        """Its findings, which must be these."""
        reports = self.run(script)
        assert (brief(reports), problems(reports)) == (sorted(expected), ""), self.output
        return sorted((f for report in reports.values() for f in report.findings), key=repr)

    def mute(self, findings):
        for path in {finding.file for finding in findings}:
            tools = {finding.tool for finding in findings if finding.file == path}
            (self.folder / path).write_bytes(muted(path, self.files[path].encode(), tools))


PYTHON = {
    "a b.py": "",
    "pkg/a b.py": "import os\n",
    "pkg/shop.py": (
        "def f(a: int) -> str:\n    return a\n\n\n"
        "def f(a: int) -> list[dict[str, int]]:\n    return {'some': [a], 'more': [a]}\n"
    ),
}
RUFF = ["ruff pkg/a b.py F401", "ruff pkg/shop.py F811"]
FLAKE8 = ["flake8 pkg/a b.py F401", "flake8 pkg/shop.py F811"]
MYPY = [f"mypy pkg/shop.py {code}" for code in ("return-value", "no-redef", "return-value")]
CHECK = "ruff check --select F"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{CHECK} .", RUFF),
        (f"{CHECK} -q .", RUFF),
        (f"cd pkg && {CHECK} --output-format concise .", RUFF),
        (f"{CHECK} --output-format grouped .", RUFF),
        (f"{CHECK} --output-format github .", RUFF),
        (f"{CHECK} --output-format pylint .", RUFF),
        (f"{CHECK} --fix .", RUFF[1:]),
        ("ruff format --check .", ["ruff pkg/shop.py unformatted"]),
        (f"ruff format --diff .; {CHECK} .", [*RUFF, "ruff pkg/shop.py unformatted"]),
        (f"flake8 -j1; {CHECK} --output-format concise .", RUFF + FLAKE8),
        (f"{CHECK} .; flake8 -j1 --count --statistics --show-source", RUFF + FLAKE8),
        (f"{CHECK} --exit-zero .; false", []),
    ],
)
def test_ruff_and_flake8(tmp_path, script, expected):
    Project(tmp_path, PYTHON).check(script, expected)


def test_findings_are_the_same_when_code_moves(tmp_path):
    moved = {path: f"# More.\n{text}" for path, text in PYTHON.items()}
    script = f"{CHECK} .; flake8 -j1"
    before = Project(tmp_path / "a", PYTHON).check(script, RUFF + FLAKE8)
    after = Project(tmp_path / "b", moved).check(script, RUFF + FLAKE8)
    assert before == after
    assert [finding.line + 1 for finding in before] == [finding.line for finding in after]


def test_muted_files_pass_every_rule_of_ruff(tmp_path):
    project = Project(tmp_path, PYTHON)
    script = "ruff format --check . || failed=1; ruff check --select ALL . && exit ${failed:-0}"
    project.mute(project.run(script)["ruff"].findings)
    assert project.run(script)["ruff"].findings == ()
    assert project.exit_code == 0


def test_a_bad_setting_or_a_cut_list_is_a_problem(tmp_path):
    project = Project(tmp_path, PYTHON)
    assert "counted 2 findings, but 0" in problems(project.run(f"{CHECK} --statistics ."))
    assert "cut off by `head`" in problems(project.run("flake8 -j1 2>&1 | head -1"))
    (tmp_path / "ruff.toml").write_text("nonsense = 1\n")
    assert "ruff stopped early" in problems(project.run("ruff check ."))


@pytest.mark.slow
def test_mypy_and_pyright(tmp_path):
    project = Project(tmp_path, PYTHON)
    plain = project.check("mypy pkg/shop.py", MYPY)
    assert project.check("mypy --pretty --show-column-numbers pkg/shop.py", MYPY) == plain
    codes = ("reportRedeclaration", "reportReturnType", "reportReturnType")
    typed = project.check("cd pkg; pyright shop.py", [f"pyright pkg/shop.py {c}" for c in codes])
    project.mute(plain + typed)
    project.check("mypy pkg/shop.py && pyright pkg/shop.py", [])
    assert project.exit_code == 0
    (tmp_path / "pkg/shop.py").write_text("def f(:\n")
    assert "mypy stopped early" in problems(project.run("mypy pkg/shop.py"))


@pytest.mark.slow
def test_eslint_and_tsc(tmp_path):
    options = {"noEmit": True, "lib": ["es5"], "types": [], "skipLibCheck": True}
    files = {
        "eslint.config.js": 'module.exports = [{rules: {"no-undef": 2, "no-unused-vars": 1}}];',
        "src/a.js": "let a = b;\n",
        "web/tsconfig.json": json.dumps({"compilerOptions": options}),
        "web/a.ts": 'export const a: {x: {y: number}} = {x: {y: ""}} as {x: {y: string}};\nf();\n',
    }
    project = Project(tmp_path, files)
    lint = ["eslint src/a.js no-undef", "eslint src/a.js no-unused-vars"]
    types = ["tsc web/a.ts TS2304", "tsc web/a.ts TS2322"]
    plain = project.check("eslint src; cd web; tsc", lint[:1] + types)
    strict = project.check("eslint --max-warnings 0 src; tsc -p web --pretty", lint + types)
    assert set(plain) < set(strict)
    project.mute(strict)
    project.check("eslint --max-warnings 0 src && tsc -p web", [])
    assert project.exit_code == 0
    (tmp_path / "web/b.ts").write_text("let (\n")
    assert "tsc stopped early" in problems(project.run("tsc -p web"))


@pytest.mark.slow
def test_clippy(tmp_path):
    files = {
        "rs/Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "rs/src/lib.rs": (
            "//! A shop.\n#![deny(clippy::all)]\nfn dead() {}\n"
            "pub fn f() -> i32 { return 1; }\npub fn g() -> i32 { return 1; }\n"
        ),
    }
    project = Project(tmp_path, files)
    rustc, clippy = "clippy rs/src/lib.rs", "clippy rs/src/lib.rs clippy::needless_return"
    project.check("cd rs; cargo clippy", [clippy] * 2)
    project.check("cd rs; cargo clippy --message-format short -- -D warnings", [rustc] * 3)
    script = "cd rs; cargo clippy --all-targets -- -D warnings"
    project.mute(project.check(script, [rustc, clippy, clippy]))
    project.check(script, [])
    assert project.exit_code == 0
    (tmp_path / "rs/src/lib.rs").write_text("#[test]\nfn t() { missing(); }\n")
    project.check("cd rs; cargo clippy && cargo test", [])
    assert "does not compile" in problems(project.run(script))


@pytest.mark.slow
def test_go_vet(tmp_path):
    files = {
        "go.mod": "module shop\ngo 1.19\n",
        "a.go": "package shop\nfunc F(x int) { x = x }\n",
        "sub/a.go": "package sub\nfunc F(x int) { x = x }\n",
    }
    project = Project(tmp_path, files)
    project.check("go vet ./...", ["govet a.go", "govet sub/a.go"])
    project.check("cd sub && go vet", ["govet sub/a.go"])
    (tmp_path / "sub/a.go").write_text("package sub\nfunc F() { missing() }\n")
    project.check("go vet . ; go test ./sub", ["govet a.go"])
    assert "govet stopped early" in problems(project.run("go vet ./..."))


MYPY_SAYS = "a.py:1: error: Bad  [misc]\na.py:1: note: See\nFound 1 error in 1 file (checked 1)\n"
ESLINT_SAYS = "\n/w/a.js\n  1:5  warning  Unused  no-unused-vars\n  2:1  error  Parsing error: x\n"
ESLINT_TOTAL = "\n\u2716 2 problems (1 error, 1 warning)\n"
PYRIGHT_SAYS = (
    "/w/a.py\n  /w/a.py:3:1 - error: Bad\n  \xa0\xa0Worse (reportA)\n"
    "  /w/a.py:4:1 - warning: Odd (reportB)\n1 error, 1 warning, 0 informations\n"
)
RUSTC_SAYS = (
    "error: unused import: `a`\n --> src/lib.rs:1:5\n  |\n"
    "  = note: `-D unused-imports` implied by `-D warnings`\n\n"
    "error: could not compile `shop` due to previous error\n"
)
IN_A_TEST = f"=== FAILURES ===\n--- Captured stdout call ---\n{MYPY_SAYS}1 failed in 0.1s\n"


@pytest.mark.parametrize(
    ("script", "output", "expected"),
    [
        ("ruff .", "a.py:1:8: F401 [*] Unused\n  |\n1 | x\n\nFound 1 error.", ["ruff a.py F401"]),
        ("ruff check", "a.py:1:7: SyntaxError: No\nFound 1 error.", ["ruff a.py SyntaxError"]),
        ("ruff check", "a.ipynb:cell 2:1:8: F401 Unused\nFound 1 error.", ["ruff a.ipynb F401"]),
        ("ruff check", "unused-import: [*] No\n --> a.py:1:8\n", ["ruff a.py unused-import"]),
        (
            "ruff format --check",
            "error: Failed to parse b.py:1:7: No\n"
            "Would reformat: a.py\n1 file would be reformatted",
            ["ruff a.py unformatted", "ruff b.py"],
        ),
        ("python lint.py", MYPY_SAYS, ["mypy a.py misc"]),
        ("pre-commit run -a; pytest", MYPY_SAYS, ["mypy a.py misc"]),
        ("pytest -s", MYPY_SAYS, []),
        ("mypy . && pytest", IN_A_TEST, []),
        ("mypy . && pytest -s", "Success: no issues found in 1 source\na.py:1: error: Hi\n", []),
        ("ruff check && pytest -s", "All checks passed!\na.py:1:1: F401 Hi\n", []),
        ("go vet && go test", "a.go:1:1: Hi\n--- FAIL: TestA\n", []),
        ("pytest -qq; mypy", f"=== FAILURES ===\n{MYPY_SAYS}", ["mypy a.py misc"]),
        ("mypy . || true; pytest", MYPY_SAYS, []),
        ("mypy .", "a.py:1: error: No code\na.py:2: error: Nor here\n", ["mypy a.py"] * 2),
        ("pyright", PYRIGHT_SAYS, ["pyright a.py reportA"]),
        ("pyright --warnings", PYRIGHT_SAYS, ["pyright a.py reportA", "pyright a.py reportB"]),
        ("next lint", ESLINT_SAYS + ESLINT_TOTAL, ["eslint a.js"]),
        ("eslint --max-warnings=1", ESLINT_SAYS + ESLINT_TOTAL, ["eslint a.js"]),
        (
            "eslint --max-warnings 0",
            ESLINT_SAYS + ESLINT_TOTAL,
            ["eslint a.js", "eslint a.js no-unused-vars"],
        ),
        (
            "ruff check; tsc --pretty",
            "All checks passed!\napp/(x)/a.ts:2:1 - error TS2304: No.\n\nFound 1 error.\n",
            ["tsc app/(x)/a.ts TS2304"],
        ),
        ("cargo build", RUSTC_SAYS, ["clippy src/lib.rs"]),
        ("cargo clippy; cargo check", RUSTC_SAYS * 2, ["clippy src/lib.rs"]),
        ("cargo test", RUSTC_SAYS, []),
        ("cargo clippy; cargo test", "error: expected `;`\n --> tests/a.rs:1:5\n", []),
        (
            "(go vet; go test) 2>&1",
            "# shop\n./a.go:3:2: bad\n# shop\n./a.go:3:2: bad\nFAIL\tshop [build failed]\n",
            ["govet a.go"],
        ),
        ("go test", "# shop\n./a.go:3:2: undefined: g\nFAIL\tshop [build failed]\n", []),
    ],
)
def test_forms_of_output(script, output, expected):
    reports = heard(script, output)
    assert (brief(reports), problems(reports)) == (expected, "")


@pytest.mark.parametrize(
    ("script", "output", "expected"),
    [
        ("mypy", MYPY_SAYS.replace("Found 1 error", "Found 9 errors"), "counted 9 findings, but 1"),
        ("mypy", "a.py:9: note: (Skipping most remaining errors due to", "stopped early"),
        ("flake8 --count", "./a.py:1:1: F401 Unused\n7\n", "counted 7 findings, but 1"),
        ("pyright", PYRIGHT_SAYS.replace("1 error", "2 errors"), "counted 2 findings, but 1"),
        ("eslint .", ESLINT_SAYS, "may be cut off"),
        ("eslint .", "Oops! Something went wrong! :(\n\nESLint: 9\n\nNo config", "No config"),
        ("tsc", "error TS5058: No such path.", "stopped early"),
        ("tsc", "tsconfig.json(1,2): error TS5023: Unknown option.", "stopped early"),
        ("cargo clippy", RUSTC_SAYS.replace("previous", "3 previous"), "counted 3 findings"),
        ("cargo clippy", "error[E0425]: no `x`\n --> src/lib.rs:1:5\n", "does not compile"),
        ("go vet", "# shop\nvet: ./a.go:2:12: undefined: g\n", "stopped early"),
    ],
)
def test_an_incomplete_list_is_a_problem(script, output, expected):
    assert expected in problems(heard(script, output))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("go vet && go test 2>&1", True),
        ("set -e\ngo vet\ngo test 2>&1", True),
        ("go vet; go test", False),
        ("go test && go vet", False),
        ("./all-checks", None),
    ],
)
def test_a_linter_holds_up_what_runs_only_if_it_passes(script, expected):
    assert holds_up(script, govet.RUNNER.command) is expected


def test_what_follows_a_message_is_no_part_of_it():
    output = "a.py:1: error: Bad\nFound 1 error in 1 file (checked 1)\nmake: *** [lint] Error 1\n"
    assert [finding.message for finding in heard("mypy", output)["mypy"].findings] == ["Bad"]


def test_a_silent_linter_ran_clean_unless_the_check_failed_for_no_known_reason():
    assert heard("flake8", "", exit_code=0)["flake8"].findings == ()
    assert heard("flake8 && pytest", "1 failed")["flake8"].findings == ()
    assert heard("flake8", "Killed") == {}
    assert heard("./check", "All checks passed!", exit_code=0) == {}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("flake8", "a.py"),
        ("cd pkg && flake8", "pkg/a.py"),
        ("cd pkg; cd sub; flake8", "pkg/sub/a.py"),
        ("(cd pkg && true); flake8", "a.py"),
        ("cd pkg; true; cd ..; flake8", "a.py"),
    ],
)
def test_a_file_is_found_from_the_folder_that_the_linter_ran_in(script, expected):
    reports = heard(script, "./a.py:1:1: F401 x", ["a.py", "pkg/a.py", "pkg/sub/a.py"])
    assert brief(reports) == [f"flake8 {expected} F401"]


PACKAGE = json.dumps(
    {
        "scripts": {"pretest": "tsc", "test": "ava", "lint:js": "eslint .", "all": "run-s lint:*"},
        "devDependencies": {"pyright": "1"},
    },
    indent=2,
)
MAKEFILE = """\
TYPES ?= mypy
.PHONY: all lint
all: lint
\t@./tests
lint:
\truff check \\
\t  src
\t$(MAKE) types

types:
\t$(TYPES) src
setup:
\tpip install flake8
"""


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"npm test\n{PACKAGE}", {"tsc"}),
        (f"yarn all\n{PACKAGE}", {"eslint"}),
        (f"npm run other\n{PACKAGE}", set()),
        (f"make\n{MAKEFILE}", {"ruff", "mypy"}),
        (f"make types\n{MAKEFILE}", {"mypy"}),
        ("npx --no-install tsc --noEmit", {"tsc"}),
        (f"make setup\n{MAKEFILE}", set()),
        ("tox\n[flake8]\n[testenv]\ndeps =\n  mypy\ncommands = ./tests\n", set()),
        ("sh a.sh\necho flake8\n{ ruff format .; }\n", set()),
    ],
)
def test_only_a_linter_that_the_check_reaches_can_have_run(script, expected):
    assert set(heard(script, "", exit_code=0)) == expected


def test_arguments_reach_a_package_script():
    commands = commands_of(f"npm run lint:js -- --max-warnings 0\n{PACKAGE}")
    assert commands.split() == ["eslint", ".", "--max-warnings", "0"]
