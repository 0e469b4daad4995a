"""`init`, `doctor` and `uninstall`, on a real repository with real checks."""

import json
import os
import pty
import shutil
import subprocess
import sys

import pytest

from tests.cli.support import SCRIPT, SETTINGS, START, Project
from tests.support.repos import make_repo, sh

CLAUDE = ".claude/settings.json"
INIT = ("init", "--yes", "--agent", "claude")
TESTS = """\
import unittest

class Price(unittest.TestCase):
    def test_right(self):
        self.assertEqual(1, 1)

    def test_wrong(self):
        self.assertEqual(1, 2)
"""


@pytest.fixture(autouse=True)
def _no_agent_on_this_machine(tmp_path, monkeypatch):
    which = shutil.which
    agents = {"claude", "codex", "gemini", "copilot", "cursor", "cursor-agent", "opencode"}
    monkeypatch.setattr(shutil, "which", lambda n, **how: None if n in agents else which(n, **how))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.fixture
def project(tmp_path):
    return Project(make_repo(tmp_path / "shop", {"Makefile": "test:\n\ttrue\n", "lib/a": "a\n"}))


def said(done, section, level):
    return "\n".join(remark["text"] for remark in done.json[section] if remark["level"] == level)


def problems(project):
    done = project("doctor", "--no-checks", "--json")
    assert done.code == 1, done
    return said(done, "settings", "problem") + said(done, "agents", "problem")


def test_it_finds_the_checks_and_the_agents_and_uninstall_undoes_it(project):
    project.write("GEMINI.md", "")
    done = project.ok("init", "--yes", cwd="lib")
    assert project.read("rolebound.toml") == 'role = "assistant"\nchecks = ["make test"]\n'
    assert "hook gemini" in project.read(".gemini/settings.json")
    assert "mcpServers" not in project.read(".gemini/settings.json")
    assert "only an exit code" in done.out
    assert "Trust this folder" in done.out
    assert project.ok("init", "--yes", "--json").json["changed"] == []

    project.ok("uninstall", cwd="lib")
    assert sh(project.folder, "git status --porcelain --ignored") == "?? GEMINI.md"
    assert sh(project.folder, "git for-each-ref refs/rolebound") == ""


def test_it_says_what_is_red_and_what_is_withheld(project):
    project.write("test_price.py", TESTS)
    done = project.ok(*INIT, "--json", env={"SHOP_TOKEN": "hunter22"})
    assert "1 passed, 1 failed" in said(done, "checks", "red")
    assert "Red already: test_price.py::Price::test_wrong" in said(done, "checks", "red")
    assert "SHOP_TOKEN" in said(done, "checks", "note")
    assert "hunter22" not in done.out


def test_a_check_that_needs_the_active_environment_is_a_problem(project, tmp_path):
    tool = tmp_path / "env/bin/shop-tests"
    tool.parent.mkdir(parents=True)
    tool.symlink_to(shutil.which("true"))
    active = {"VIRTUAL_ENV": str(tmp_path / "env"), "PATH": f"{tool.parent}:{os.environ['PATH']}"}
    done = project(*INIT, "--check", "shop-tests", "--json", env=active)
    assert done.code == 1
    assert "no virtual environment active" in said(done, "checks", "problem")


def test_trying_the_checks_disturbs_no_live_run_and_no_edit(tmp_path):
    project = Project.make(tmp_path / "shop")
    project.ok(*START)
    project.write("rolebound.toml", 'checks = ["echo copy > README.md; echo mine > $EDITED"]\n')
    done = project("doctor", env={"EDITED": str(project.folder / "shop/price.py")})
    assert "It rewrites README.md" in done.out
    assert (project.read("README.md"), project.read("shop/price.py")) == ("A shop.\n", "mine\n")
    assert project.status()["status"] == "running"


@pytest.mark.slow
def test_repeating_it_keeps_the_users_edits(project):
    project.ok(*INIT, "--command", f"env {SCRIPT}")
    edited = '# Ours.\nrole = "assistant"\nchecks = [{ command = "true", timeout = 5 }]\n'
    project.write("rolebound.toml", edited)
    project.ok("init", "--yes", "--agent", "codex")
    assert project.read("rolebound.toml") == edited
    assert f"env {SCRIPT} hook codex" in project.read(".codex/hooks.json")

    project.ok("init", "--yes", "--check", "true", "--check", "make test")
    assert "timeout = 5" in project.read("rolebound.toml")
    assert "Kept rolebound.toml" in project.ok("uninstall").out
    assert project.read("rolebound.toml").startswith("# Ours.\nchecks = [")


def test_settings_in_pyproject_toml_stay_there(project):
    before = f"{SETTINGS}\n# Lint.\n[tool.ruff]\n"
    project.write("pyproject.toml", before)
    project.ok(*INIT)
    assert not (project.folder / "rolebound.toml").exists()
    assert project.read("pyproject.toml").replace('role = "assistant"\n', "", 1) == before
    assert "assistant guards" in project.ok("doctor", "--no-checks").out
    project.ok("uninstall")
    assert project.read("pyproject.toml") == before


@pytest.mark.parametrize(
    ("words", "files", "message"),
    [
        (["init"], {}, "Pass --yes"),
        (["init", "--yes"], {}, "Pass --agent"),
        (INIT, {"Makefile": ""}, "No check was found"),
        ([*INIT, "--check", " "], {}, "blank"),
        ([*INIT, "--check", "ROOT/run"], {}, "this machine's alone"),
        ([*INIT, "--command", "python"], {}, "must end in rolebound"),
        (INIT, {CLAUDE: '{"hooks": {"Stop": {}}}'}, '"Stop" must be a list'),
        (INIT, {"rolebound.toml": "checks = 'make'"}, "checks must be a list"),
    ],
)
def test_what_it_cannot_use_changes_nothing(project, words, files, message):
    for path, text in files.items():
        project.write(path, text)
    before = sh(project.folder, "git status --porcelain -uall")
    done = project(*(word.replace("ROOT", str(project.folder)) for word in words))
    assert done.code == 2
    assert message in done.err
    assert sh(project.folder, "git status --porcelain -uall") == before


def test_it_needs_a_repository(tmp_path):
    Project(tmp_path)(*INIT, "--check", "true").failed("git")
    assert not (tmp_path / "rolebound.toml").exists()


@pytest.mark.parametrize(
    ("typed", "code", "checks"),
    [
        ("\n\n\n", 0, '["make test"]'),
        ("n\ntrue\n\nwhat\nn\nclod\nclaude\ny\n", 0, '["true"]'),
        ("y\ny\nn\n", 1, None),
        ("y\ny\n\x04", 130, None),
    ],
)
@pytest.mark.slow
def test_at_a_terminal_it_asks(project, typed, code, checks):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(typed.encode())
        command = [sys.executable, "-m", "rolebound", "init", "--agent", "claude"]
        done = subprocess.run(command, cwd=project.folder, stdin=stdin, capture_output=True)
    assert done.returncode == code, done
    assert b"Check    make test" in done.stderr
    if checks:
        assert f"checks = {checks}" in project.read("rolebound.toml")
    else:
        assert sh(project.folder, "git status --porcelain") == ""


def test_doctor_says_that_nothing_is_set_up(project):
    assert "no settings" in problems(project)
    assert "No agent has our hooks" in problems(project)


@pytest.mark.slow
def test_doctor_finds_what_init_then_mends(project):
    project.ok(*INIT)
    installed = project.read(CLAUDE)
    without_stop = json.loads(installed)
    del without_stop["hooks"]["Stop"]
    for text, problem in [
        (json.dumps(without_stop), "missing or out of date"),
        (installed.replace("600", "60"), "missing or out of date"),
        (installed.replace(SCRIPT, "/gone/rolebound"), "no longer exists"),
    ]:
        project.write(CLAUDE, text)
        assert problem in problems(project)
        project.ok("init", "--yes")


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("echo No module named attrs >&2; exit 1", "No module named attrs"),
        ("echo 'rolebound: \"doctor\" is not a command.' >&2; exit 2", "older release"),
    ],
)
def test_doctor_starts_the_program(project, script, problem):
    project.write("bin/rolebound", script)
    assert project(*INIT, "--command", "sh bin/rolebound").code == 1
    assert problem in problems(project)


@pytest.mark.parametrize(
    ("name", "path", "text", "problem"),
    [
        ("claude", ".claude/settings.local.json", '{"disableAllHooks": true}', "turns hooks off"),
        ("claude", ".claude/settings.local.json", "{,}", "is not JSON"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "turns hooks off"),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}', "hooks off"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooks off"),
        ("claude", ".mcp.json", '{"mcpServers": {"rolebound": {"command": "/gone"}}}', "server"),
    ],
)
@pytest.mark.slow
def test_doctor_sees_what_else_is_in_the_way(project, name, path, text, problem):
    project.write(path, text)
    assert project("init", "--yes", "--agent", name).code == 1
    assert problem in problems(project)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("checks = [", "is not TOML"),
        ('role = "asistant"', 'no role "asistant"'),
        ('role = "assistant"\nchekcs = []', 'Did you mean "checks"?'),
        ("budget = { stop = 1 }", 'Did you mean "stops"?'),
    ],
)
def test_doctor_names_a_bad_setting(project, text, problem):
    project.ok("install", "claude")
    project.write("rolebound.toml", text)
    assert problem in problems(project)


def test_doctor_says_which_settings_are_not_read(project):
    project.ok(*INIT)
    project.write("pyproject.toml", SETTINGS)
    assert "pyproject.toml is not read" in project.ok("doctor", "--no-checks").out


@pytest.mark.parametrize("text", ['role = "assistant"\n', 'role = "assistant"\nchecks = ["true"]'])
def test_uninstall_leaves_the_settings_that_the_user_wrote(project, text):
    project.write("rolebound.toml", text)
    project.ok(*INIT)
    project.ok("uninstall")
    assert project.read("rolebound.toml") == text


def test_it_says_when_its_own_files_make_a_check_red(project):
    done = project.ok(*INIT, "--check", "! grep -rl 'hook claude' .claude")
    assert f"It complains of {CLAUDE}" in done.out
    assert "1 check is red already" in done.out


def test_tests_that_cannot_be_loaded_are_shown_with_the_cause(project):
    project.write("test_price.py", f"import shop_core\n{TESTS}")
    done = project.ok(*INIT)
    assert "No test could be loaded" in done.out
    assert "No module named 'shop_core'" in done.out
