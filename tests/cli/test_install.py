import json
import sys

import pytest

from rolebound.cli._input import from_toml
from rolebound.cli._setup.agents import AGENTS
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
    text = json.dumps(settings, indent="\t", ensure_ascii=False)
    project.write(SETTINGS, text.replace("\n", "\r\n"))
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


def files_of(project):
    files = (path for path in project.folder.rglob("*") if ".git" not in path.parts)
    return {path: path.read_bytes() if path.is_file() else None for path in files}


def test_an_installation_by_the_first_release_is_brought_up_to_date(project):
    handler = {"type": "command", "command": "/old/rolebound hook claude", "timeout": 60}
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd")
    project.write(SETTINGS, json.dumps({"hooks": {e: [{"hooks": [handler]}] for e in events}}))
    project.ok("install", "claude")

    hooks = json.loads(project.read(SETTINGS))["hooks"]
    assert hooks.keys() == {*events, "PostToolUse", "PostToolUseFailure"}
    assert hooks["Stop"] == [
        {"hooks": [{"type": "command", "command": f"{SCRIPT} hook claude", "timeout": 600}]}
    ]


def test_a_longer_time_limit_and_the_hooks_own_flags_are_kept(project):
    handler = {"type": "command", "command": "rolebound hook claude --role a:b", "timeout": 900}
    project.write(SETTINGS, json.dumps({"hooks": {"Stop": [{"hooks": [handler]}]}}))
    project.ok("install", "claude", "--command", "uv run rolebound")
    assert json.loads(project.read(SETTINGS))["hooks"]["Stop"] == [
        {"hooks": [handler | {"command": "uv run rolebound hook claude --role a:b"}]}
    ]


def test_each_agent_gets_time_limits_in_its_own_terms(project):
    for name in ("codex", "gemini", "copilot", "cursor"):
        project.ok("install", name, "--command", "rolebound")

    def first(path, event):
        return json.loads(project.read(path))["hooks"][event][0]

    assert first(".codex/hooks.json", "SessionEnd")["hooks"][0]["timeout"] == 3
    assert first(".gemini/settings.json", "AfterAgent")["hooks"][0]["timeout"] == 600_000
    assert first(".github/hooks/rolebound.json", "Stop")["timeoutSec"] == 600
    assert first(".cursor/hooks.json", "stop")["timeout"] == 600


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_can_be_installed_twice_and_leaves_nothing(project, name):
    changed = project.ok("install", name, "--command", "'/a b/rolebound'", "--json").json["changed"]
    text = "".join(map(project.read, changed))
    assert "/a b/rolebound" in text
    assert '"mcp"' in text
    assert "PROGRAM_ARGV" not in text
    assert AGENTS[name].installed_programs(project.folder) == ["'/a b/rolebound'"]
    assert "Already" in project.ok("install", name, "--command", "'/a b/rolebound'").out
    project.ok("uninstall")
    assert files_of(project) == {}


COMMENTED = """\
// Ours.
{
    "hooks": { // None yet.
        "AfterAgent": [
            {"hooks": [{"command": "é.sh"}]} /* Theirs. */
        ],
        "BeforeTool": [{"matcher": "a", "hooks": []}]
    },
    "url": "http://a/*b*/" // The last.
}
"""
THEIR_FILES = [
    ("gemini", ".gemini/settings.json", COMMENTED),
    ("gemini", ".gemini/settings.json", COMMENTED.replace("\n", "\r\n")),
    ("claude", SETTINGS, json.dumps({"hooks": {"Stop": [THEIRS]}}, separators=",:")),
    ("opencode", "opencode.jsonc", '{\n\t"mcp": {\n\t\t"db": {}, // Ours.\n\t},\n}'),
    ("opencode", "opencode.jsonc", "{\n  // Nothing yet.\n}\n"),
    ("codex", ".codex/config.toml", '# Ours.\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db"\n'),
    ("codex", ".codex/config.toml", 'mcp_servers = { db = { command = "db" } }'),
    ("codex", ".codex/config.toml", "[mcp_servers.a]\nb = 1\n[c]\n[mcp_servers.d]\ne = 1\n"),
    ("claude", SETTINGS, "{}"),
    ("claude", SETTINGS, ""),
    ("claude", SETTINGS, '{"hooks": {"Stop": [], "PreToolUse": null}}'),
    ("claude", SETTINGS, '\ufeff{\r\n"a": 1\n}'),
    ("claude", SETTINGS, '{"a": 1}'.encode("utf-16")),
    ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {}}'),
]


@pytest.mark.parametrize(("name", "path", "content"), THEIR_FILES)
def test_uninstalling_gives_every_byte_back(project, name, path, content):
    sh(project.folder, "git init -q")
    project.write(path, content)
    before = files_of(project)
    project.ok("install", name, "--command", "/old/rolebound")
    project.ok("install", name)
    assert SCRIPT in project.read(path)
    assert "Already" in project.ok("install", name).out
    project.ok("uninstall")
    assert files_of(project) == before


@pytest.mark.parametrize(("name", "path", "content"), THEIR_FILES[:5])
def test_so_it_does_in_a_clone_that_never_saw_the_original(project, name, path, content):
    project.write(path, content)
    project.ok("install", name)
    project.ok("uninstall")
    assert (project.folder / path).read_bytes() == content.encode()


def test_uninstalling_keeps_what_was_added_since(project):
    sh(project.folder, "git init -q")
    project.write(SETTINGS, "{}")
    project.ok("install", "claude")
    project.ok("install", "codex")
    settings = json.loads(project.read(SETTINGS))
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "bell"})
    project.write(SETTINGS, json.dumps(settings, indent=2))

    project.ok("uninstall", "--agent", "claude")
    assert json.loads(project.read(SETTINGS)) == {
        "hooks": {"Stop": [{"hooks": [{"command": "bell"}]}]}
    }
    assert "hook codex" in project.read(".codex/hooks.json")


def test_a_file_that_is_not_ours_is_neither_replaced_nor_removed(project):
    project.write(".pi/extensions/rolebound.js", "// My own rolebound glue.\n")
    project.write(".mcp.json", "{broken")
    project("install", "pi").failed("is not the file that rolebound writes")
    assert project.ok("uninstall").out == "Nothing is installed.\n"


def test_toml_whose_meaning_an_edit_would_change_is_left_alone(project):
    project.write(".codex/config.toml", 'mcp_servers.db.command = "db"\nmodel = "x"\n')
    before = files_of(project)
    done = project("install", "codex")
    if done.code:  # It depends on the version of tomlkit.
        done.failed("Give [mcp_servers] a heading")
        assert files_of(project) == before
    else:
        assert from_toml(project.read(".codex/config.toml"), "")["model"] == "x"
