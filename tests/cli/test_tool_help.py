"""`rolebound call TOOL --help`."""

import pytest

from rolebound import roles
from tests.cli.support import OWN_ROLE, OWN_RULES, START, Project


def test_it_needs_no_run(project):
    lines = project.ok("call", "extend-scope", "--help").out.splitlines()
    assert lines[0] == "usage: rolebound call extend_scope path=TEXT reason=TEXT [symbol=TEXT]"
    assert "  path=TEXT    Required. One file or folder, never a pattern." in lines


def test_it_is_of_the_live_runs_role_and_calls_nothing(tmp_path):
    project = Project.make(tmp_path / "shop", {"own.py": OWN_ROLE, "team/rules.py": OWN_RULES})
    project.ok(*START, "--role", "own:writer")
    assert "What you wrote." in project.ok("call", "submit", "summary=please", "-h").out
    assert project.status()["status"] == "running"


@pytest.mark.parametrize("role", ["mission_worker", "builder", "spec_worker"])
def test_every_argument_of_every_tool_is_shown(project, role):
    for tool in getattr(roles, role).tools():
        text = project.ok("call", tool.name, "--help", "--role", role).out
        assert [name for name in tool.schema["properties"] if f"\n  {name}=" not in text] == []


def test_with_no_tool_or_a_wrong_one(project):
    assert "--dry-run" in project.ok("call", "--help").out
    project("call").failed("TOOL")
    project("call", "finsh", "--help").failed('Did you mean "finish"')
