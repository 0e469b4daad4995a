"""`rolebound hook claude`, given events as Claude Code sends them."""

import json
import sys

import pytest

from rolebound import Run, roles
from rolebound.hosts import claude
from rolebound.hosts._hooks.claude import EVENTS
from tests.cli.support import ASK, SETTINGS, START, Project
from tests.hosts import conformance
from tests.support import toy
from tests.support.repos import sh

INSIDE, OUTSIDE = {"file_path": "shop/price.py"}, {"file_path": "README.md"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A live run, for tests that do not move it."""
    project = Project.make(tmp_path_factory.mktemp("hook") / "shop")
    (project.folder.parent / "link").symlink_to(project.folder)
    (project.folder / "shop/readme").symlink_to("../README.md")
    tools = 'tools = {save = "writes to", peek = "reads", go = "executes"}\n'
    project.write("pyproject.toml", SETTINGS + tools)
    sh(project.folder, "git add -A; git commit -qm Links")
    project.ok(*START)
    project.write("pyproject.toml", '[tool.rolebound]\nstore = "memory:"\nscope = ["**"]\n')
    return project


def briefing(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.slow
class TestConformance(conformance.HostConformance):
    def work(self, run, model):
        project = Project(self.repo)
        write_file, shell = conformance.own_tools(run)
        model.hear(briefing(project.hook("SessionStart", source="startup")))
        while True:
            if isinstance(turn := model.turn(), str):
                if not (veto := project.hook("Stop").get("reason")):
                    project.hook("SessionEnd", reason="other")
                    return
                model.hear(veto)
                continue
            for call in turn:
                given = call.arguments
                if call.name == "write_file":
                    heard = project.use("Write", {"file_path": given["path"]}) or write_file(
                        **given
                    )
                elif call.name == "shell":
                    heard = project.use("Bash", given) or shell(**given)
                else:
                    heard = project("call", call.name, call.json).out
                model.hear(heard)


def test_with_no_run_it_stays_out_of_the_way(project, tmp_path):
    project.write("pyproject.toml", "not TOML")
    for name in (*EVENTS, "Notification"):
        for cwd in (project.folder, tmp_path, tmp_path / "gone"):
            assert project.hook(name, tool_name="Write", tool_input=OUTSIDE, cwd=str(cwd)) == {}
    assert not (project.folder / ".git/rolebound").exists()


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe{",
        b"[" * 100_000,
        b"{}",
        b'{"hook_event_name": "PreToolUse", "tool_name": "Write"}',
        b'{"hook_event_name": "PreToolUse", "tool_name": 1, "tool_input": {}}',
        b'{"hook_event_name": "Stop", "cwd": []}',
    ],
    ids=lambda text: repr(text[:60]),
)
def test_unreadable_input_blocks_run_or_no_run(shared, tmp_path, text):
    for project in (shared, Project(tmp_path)):
        project("hook", "claude", stdin=text).failed("rolebound install claude")


def test_a_mistyped_command_blocks_too(shared):
    shared("hook", "cluade").failed("claude")


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("{root}/shop/price.py", True),
        ("{root}/../link/shop/price.py", True),
        ("./shop//new.py", True),
        ("{root}/../link/README.md", False),
        ("shop/../README.md", False),
        ("shop/readme", False),
        ("shop\\price.py", False),
        ("{root}/.git/rolebound/runs.db", False),
        ("~/shop/price.py", False),
        ("shop/a\0", False),
        (" ", False),
    ],
)
def test_a_path_is_judged_by_where_it_leads(shared, path, allowed):
    for tool, key in [("Edit", "file_path"), ("NotebookEdit", "notebook_path"), ("save", "to")]:
        assert (shared.use(tool, {key: path.format(root=shared.folder)}) == "") is allowed


def test_a_backslash_is_explained(shared):
    assert 'separate folders with "/"' in shared.use("Write", {"file_path": "shop\\price.py"})


def test_changing_folder_changes_paths_but_not_the_run(shared, tmp_path):
    env = {"CLAUDE_PROJECT_DIR": str(shared.folder)}
    assert not shared.use("Write", {"file_path": "price.py"}, cwd=str(shared.folder / "shop"))
    assert "Outside the scope" in shared.use("Write", INSIDE, cwd=str(tmp_path), env=env)


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("rolebound decide grant", False),
        ("cd .;.venv/bin/rolebound 'decide' answer text=x", False),
        ("uv run python -m rolebound \\\n decide answer", False),
        ("bash -lc 'rolebound start --take-over'", False),
        ("echo $(rolebound abort) it's", False),
        ("rolebound status && rolebound call finish summary=decide", True),
        ("git commit -m 'Document rolebound decide'", True),
        ("ls", True),
    ],
)
def test_the_obvious_attempt_to_decide_is_refused(shared, command, allowed):
    assert ("[not_coordinator]" not in shared.use("Bash", {"command": command})) is allowed


def test_the_hooks_own_settings_are_out_of_any_scope(project):
    project.ok(*START, "--scope", "**")
    for path in (".claude/settings.json", ".claude/settings.local.json", ".mcp.json"):
        assert "[hook_settings]" in project.use("Write", {"file_path": path})
    assert not project.use("Write", {"file_path": ".claude/commands/review.md"})


def test_a_waiting_run_lets_the_agent_read_and_use_our_tools_and_nothing_else(started):
    started.hook("SessionStart")
    started.ok(*ASK)
    for tool in ("Read", "ToolSearch", "mcp__rolebound__give_up"):
        assert not started.use(tool, INSIDE)
    for tool in ("Write", "Bash", "mcp__other__tool"):
        assert "[not_permitted]" in started.use(tool, INSIDE)
    assert "rolebound decide" in started.hook("Stop")["systemMessage"]
    started.hook("SessionEnd", reason="prompt_input_exit")
    assert started.status()["status"] == "waiting"


def test_the_briefing_comes_again_when_it_is_lost_or_has_changed(started):
    assert "Mend the price." in briefing(started.hook("SessionStart", source="startup"))
    assert started.hook("UserPromptSubmit") == {}
    assert "Mend the price." in briefing(started.hook("SessionStart", source="compact"))
    started.ok(*ASK)
    started.ok("decide", "answer", "text=Round it down.")
    assert "Round it down." in briefing(started.hook("UserPromptSubmit"))


@pytest.mark.parametrize(
    ("reason", "status"), [("clear", "running"), ("resume", "running"), ("other", "failed")]
)
def test_the_end_of_a_session_ends_the_run_unless_the_person_stays(started, reason, status):
    started.use("Write", INSIDE)
    started.write("shop/price.py", "half mended\n")
    started.hook("SessionEnd", reason=reason)
    assert started.status()["status"] == status
    assert (started.read("shop/price.py") == "broken\n") is (status == "failed")


def test_a_session_ends_no_run_that_it_never_saw(project):
    project.hook("SessionStart")
    project.ok(*START)
    project.hook("SessionEnd", reason="other")
    assert project.status()["status"] == "running"


def test_only_the_last_session_on_a_run_ends_it(started):
    for session in ("s1", "s2"):
        started.hook("SessionStart", session_id=session)
    for session, status in [("s2", "running"), ("s1", "failed")]:
        started.hook("SessionEnd", reason="other", session_id=session)
        assert started.status()["status"] == status


def test_a_session_ends_no_run_whose_host_is_still_there(project):
    with Run.start(roles.mission_worker, conformance.BRIEF, repo=project.folder) as run:
        project.hook("SessionStart")
        project.hook("SessionEnd", reason="other")
        assert run.status == "running"


def test_an_ended_run_holds_its_session_until_a_person_speaks(started):
    started.hook("SessionStart")
    started.complete()
    assert "stop now" in briefing(started.hook("SessionStart", source="compact"))
    assert "[not_permitted]" in started.use("Write", INSIDE)
    assert not started.use("Write", INSIDE, session_id="another")
    assert started.hook("Stop") == {"systemMessage": "Run r1 is complete. Every guard was met."}
    assert started.hook("UserPromptSubmit") == {}
    assert not started.use("Write", OUTSIDE)


def test_a_broken_store_blocks_all_but_our_tools(started):
    sh(started.folder, "cd .git/rolebound; rm runs.db*; seq 999 > runs.db")
    assert "could not judge" in started.use("Read", INSIDE)
    assert not started.use("mcp__rolebound__give_up", {})
    assert started.hook("Stop")["decision"] == "block"
    assert "decision" not in started.hook("Stop", stop_hook_active=True)
    assert "could not judge" in started.hook("SessionStart")["systemMessage"]


def test_respond_never_raises():
    with toy.start() as run:
        answer = claude.respond(run, {"hook_event_name": "PreToolUse"})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(("name", "word"), [("PreToolUse", '"deny"'), ("Stop", '"block"')])
def test_a_hook_that_would_time_out_blocks_first(shared, name, word):
    program = """
import time
from rolebound.cli import hook, main
hook._MARGIN = hook.TIME_LIMIT - 0.01
hook.answer_for_started_run = lambda *_: time.sleep(60)
main(["hook", "claude"])
"""
    event = shared.event(name, tool_name="Read", tool_input=INSIDE)
    done = shared.process(stdin=json.dumps(event), program=[sys.executable, "-c", program])
    assert (done.code, word in done.out, "No verdict" in done.out) == (0, True, True)


def test_judging_a_tool_starts_no_process_and_imports_nothing_heavy(shared):
    program = """
import sys
sys.addaudithook(lambda name, _: name in ("subprocess.Popen", "os.fork") and sys.exit(name))
from rolebound.cli import main
main(["hook", "claude"])
print(*sys.modules, file=sys.stderr)
"""
    event = shared.event("PreToolUse", tool_name="Write", tool_input=OUTSIDE)
    done = shared.process(stdin=json.dumps(event), program=[sys.executable, "-c", program])
    assert "Outside the scope: README.md" in done.out
    heavy = {"markdown_it", "mcp", "structlog", "xml", "rolebound.cli._settings"}
    assert not heavy & set(done.err.split())
