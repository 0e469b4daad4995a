"""The example orchestrator, run as a user would, and killed as a machine might."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import rolebound
from tests.cli.support import Project
from tests.support.repos import sh

EXAMPLE = Path(__file__).parents[2] / "examples" / "orchestrator.py"


def test_it_uses_public_names_alone():
    for node in ast.walk(ast.parse(EXAMPLE.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("rolebound"):
            assert node.module == "rolebound"
            assert {alias.name for alias in node.names} <= {*rolebound.__all__}
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "last_words", ["F1-1  briefed", "F2-1  ask", "F1-1  finish", "F3-1  give_up"]
)
def test_it_goes_on_after_being_killed(tmp_path, last_words):
    command = [sys.executable, EXAMPLE, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        assert any(line.startswith(last_words) for line in first.stdout)
        first.kill()

    said = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "F4 is blocked. The worker gave up: There are no exchange rates." in said
    assert "F5 was not started" in said
    shop = Project(tmp_path / "shop")
    assert {run["run_id"]: run["status"] for run in shop.ok("runs", "--json").json} == {
        "F1-1": "complete",
        "F2-1": "complete",
        "F3-1": "failed",
        "F3-2": "complete",
        "F4-1": "blocked",
    }
    assert shop.ok("log", "F2-1").out.count("ask: working") == 1
    assert sh(shop.folder, "git rev-list --count --no-merges main") == "4"
    sh(shop.folder, f"{sys.executable} -c 'from shop.receipt import due; assert due([100]) == 120'")
