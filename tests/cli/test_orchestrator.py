"""The example orchestrator, run as a user would, and killed as a machine might."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rolebound
from tests.cli.support import SCRIPT, Project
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "status"),
    [
        (
            "echo mended > shop/price.py; git commit -am F7; rolebound call finish summary=a",
            "complete",
        ),
        ("echo half > shop/price.py; exit 1", "blocked"),
    ],
)
def test_the_manuals_worker_for_a_mission_runner(project, agent, status):
    page = (EXAMPLE.parents[1] / "docs" / "orchestrators.md").read_text()
    project.write("../worker", re.search(r"```sh\n(#!.*?)```", page, re.DOTALL)[1])
    project.write("../m/mission.json", '{"features": [{"id": "F7", "title": "Mend the price"}]}')
    project.write("../m/runs/1/run-ownership.json", '{"itemId": "F7"}')
    sh(project.folder, f"PATH={Path(SCRIPT).parent}:$PATH sh ../worker ../m/runs/1 sh -c '{agent}'")
    assert json.loads(project.read("../m/runs/1/handoff.json"))["status"] == status
    assert sh(project.folder, "git status --porcelain") == ""
