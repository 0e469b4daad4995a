"""pytest and unittest report through tox, Poetry and uv, which test the checkout's code."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from rolebound.runners import Runner
from rolebound.runners._registry import installed
from rolebound.runners.reporters import tox_hook
from tests.support.programs import needs
from tests.support.proof import OnDisk, plain_pytest  # noqa: F401
from tests.support.python_checks import Checked

pytestmark = pytest.mark.usefixtures("plain_pytest")

SHOP = {
    "src/shop/__init__.py": "WHERE = __file__\n",
    "test_shop.py": (
        "import os, unittest, shop\n"
        "class T(unittest.TestCase):\n"
        "    def test_copy(self):\n"
        "        self.assertTrue(shop.WHERE.startswith(os.getcwd()), shop.WHERE)\n"
    ),
}
PASSED = {"test_shop.py::T::test_copy": "passed"}
TOX = {
    "tox.ini": """\
[tox]
no_package = true
env_list = a, b
[testenv]
allowlist_externals = *
pass_env = PYTEST_DISABLE_*
set_env = PYTHONPATH = {tox_root}/src
commands = INTERPRETER -m pytest
[testenv:b]
pass_env = USER
commands =
    INTERPRETER -m unittest
    sh -c 'echo "got $SHOP_REPORTER"'
""",
    "pyproject.toml": """\
[tool.tox]
no_package = true
env_list = ["a"]
[tool.tox.env.a]
allowlist_externals = ["*"]
pass_env = ["PYTEST_DISABLE_*"]
set_env.PYTHONPATH = "src"
commands = [
    ["INTERPRETER", "-m", "pytest"],
    ["INTERPRETER", "-m", "unittest"],
    ["sh", "-c", "echo got $SHOP_REPORTER"],
]
""",
}


def as_pipx_installs(program, folder, monkeypatch):
    first, rest = Path(shutil.which(program)).read_text().split("\n", 1)
    folder.mkdir()
    (folder / program).write_text(f"{first} -E\n{rest}")
    (folder / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


@pytest.mark.slow
@pytest.mark.parametrize("settings", TOX)
def test_tox_hands_on_every_runners_variables_whatever_its_settings(
    tmp_path, monkeypatch, settings
):
    monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")
    monkeypatch.delenv("CI", raising=False)  # There tox runs pip, which these environments lack.
    if settings == "pyproject.toml":
        as_pipx_installs("tox", tmp_path / "bin", monkeypatch)
    text = TOX[settings].replace("INTERPRETER", sys.executable)
    OnDisk(tmp_path / "shop", SHOP | {settings: text})
    later = Runner(name="shop", ask=lambda request: request.append("SHOP_REPORTER", "ours"))
    checked = Checked(tmp_path / "shop", "tox", runners=[*installed(), later])
    assert (checked.outcomes, checked.exit_code) == (PASSED, 0), checked.output
    assert sorted(report.tool for report in checked.reports) == ["pytest", "unittest"]
    assert "got ours" in checked.output


def test_what_tox_sets_itself_is_kept(monkeypatch):
    asked = {"NODE_OPTIONS": "-r ours", "PYTEST_PLUGINS": "ours", "MODE": "ours", "NEW": "ours"}
    monkeypatch.setattr(os, "environ", {"ROLEBOUND_VARIABLES": " ".join(asked), "X": "", **asked})
    variables = dict.fromkeys(["NODE_OPTIONS", "PYTEST_PLUGINS", "MODE", "PYTHONPATH"], "theirs")
    for _ in range(2):
        tox_hook.hand_on(variables)
    assert variables == {
        "NODE_OPTIONS": "theirs -r ours",
        "PYTEST_PLUGINS": "theirs,ours",
        "MODE": "theirs",
        "NEW": "ours",
        "PYTHONPATH": f"{tox_hook.OURS}:theirs",
    }


def test_the_users_own_bash_env_still_runs(tmp_path, monkeypatch):
    (tmp_path / "env.sh").write_text("echo theirs")
    monkeypatch.setenv("BASH_ENV", str(tmp_path / "env.sh"))
    OnDisk(tmp_path / "shop", SHOP)
    assert Checked(tmp_path / "shop", "echo $BASH_ENV").output == f"theirs\n{tmp_path}/env.sh\n"


@pytest.mark.parametrize(
    ("script", "no_sync"),
    [
        ("uv run pytest", "1"),
        ("uv run --isolated pytest", "0"),
        ("uv run --isolated pytest && uv run mypy", "1"),
    ],
)
def test_uv_may_sync_only_an_isolated_environment(tmp_path, monkeypatch, script, no_sync):
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(tmp_path / "environment"))
    OnDisk(tmp_path / "shop", SHOP)
    assert Checked(tmp_path / "shop", f"echo $UV_NO_SYNC # {script}").output == f"{no_sync}\n"


POETRY = """\
[tool.poetry]
name = "shop"
version = "1"
description = ""
authors = []
[tool.poetry.dependencies]
python = "^3.8"
"""


@pytest.mark.slow
@needs("poetry")
@pytest.mark.parametrize("place", ["default", "in-project"])
def test_poetry_uses_the_projects_environment_and_leaves_it_as_it_was(tmp_path, monkeypatch, place):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("POETRY_VIRTUALENVS_PATH", str(tmp_path / "environments"))
    monkeypatch.setenv("POETRY_VIRTUALENVS_OPTIONS_NO_PIP", "true")
    monkeypatch.setenv("POETRY_VIRTUALENVS_IN_PROJECT", str(place == "in-project").lower())
    as_pipx_installs("poetry", tmp_path / "bin", monkeypatch)
    shop = tmp_path / "shop"
    project = OnDisk(shop, SHOP | {"pyproject.toml": POETRY, ".gitignore": ".venv\n"})
    subprocess.run(["poetry", "install", "-q"], cwd=shop, check=True)
    project.commit()
    (link,) = tmp_path.glob("*/*/lib/*/site-packages/shop.pth")
    link.with_name("tools.pth").write_text(sysconfig.get_path("purelib"))
    command = "poetry run python -m pytest && poetry install && poetry run python -m unittest"
    checked = Checked(shop, command)
    assert (checked.outcomes, checked.exit_code) == (PASSED, 0), checked.output
    assert sorted(report.tool for report in checked.reports) == ["pytest", "unittest"]
    assert list(tmp_path.glob("*/*/lib/*/site-packages/shop.pth")) == [link]
    assert link.read_text() == f"{shop}/src\n"
