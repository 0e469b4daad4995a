import json
import sys

import pytest

from tests.cli.support import SCRIPT, Project
from tests.support.repos import sh

SETTINGS = ".claude/settings.json"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint.sh"}]}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def commands(project, event):
    groups = json.loads(project.read(SETTINGS))["hooks"][event]
    return [handler["command"] for group in groups for handler in group["hooks"]]


def test_it_keeps_what_is_there_and_can_be_repeated(project):
    settings = {"model": "é", "hooks": {"PreToolUse": [THEIRS]}, "permissions": {"deny": ["X"]}}
    project.write(SETTINGS, json.dumps(settings, indent="\t").replace("\n", "\r\n"))
    project.write(".mcp.json", '\ufeff{"mcpServers": {"db": {"command": "db"}}}')
    assert len(project.ok("install", "claude", "--json").json["changed"]) == 2

    assert commands(project, "PreToolUse") == ["lint.sh", f"{SCRIPT} hook claude || exit 2"]
    assert json.loads(project.read(SETTINGS)) | {"hooks": 0} == settings | {"hooks": 0}
    assert (project.folder / SETTINGS).read_bytes().startswith('{\r\n\t"model": "é",'.encode())
    assert json.loads(project.read(".mcp.json"))["mcpServers"] == {
        "db": {"command": "db"},
        "rolebound": {"command": SCRIPT, "args": ["mcp"]},
    }
    assert project.ok("install", "claude").out == "Already installed.\n"

    project.ok("install", "claude", "--command", "uv run rolebound")
    assert commands(project, "Stop") == ["uv run rolebound hook claude"]


def test_a_program_that_cannot_start_still_blocks_the_tool(project):
    project.ok("install", "claude", "--command", "/gone/rolebound")
    (command,) = commands(project, "PreToolUse")
    assert sh(project.folder, f"({command}) || echo $?") == "2"


def test_a_link_to_shared_settings_stays_a_link(project):
    project.write("shared.json", "")
    (project.folder / ".mcp.json").symlink_to("shared.json")
    project.ok("install", "claude")
    assert "rolebound" in project.read("shared.json")


@pytest.mark.parametrize(
    ("text", "said"), [('{"a": 1,}', "is not JSON"), ('{"mcpServers": []}', "must be an object")]
)
def test_nothing_is_written_if_either_file_is_bad(project, text, said):
    project.write(".mcp.json", text)
    project("install", "claude").failed(".mcp.json", said)
    assert project.read(".mcp.json") == text
    assert not (project.folder / ".claude").exists()


def test_it_says_so_if_the_server_could_not_start(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "rolebound[mcp]" in project.ok("install", "claude").out
