"""The hook's quick path lets through only what the full one would, and loads next to nothing."""

import json
import os
import random
import sys
import time
from pathlib import Path
from unittest.mock import patch

import pytest

from rolebound.cli._quick import spawn
from rolebound.cli._state_folder import state_folder
from tests.cli.both_paths import TOOLS, BothPaths
from tests.cli.support import ASK, SETTINGS, START, Project
from tests.support.missions import lay_out
from tests.support.repos import sh

ASSISTANT = {"rolebound.toml": 'role = "assistant"\nchecks = ["true"]\n', ".gitignore": "*.log\n"}
PRICE = "shop/price.py"


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.fixture
def assisted(tmp_path):
    return Project.make(tmp_path / "shop", ASSISTANT)


def prompted(project, *how, **more):
    session = BothPaths(project, *how, **more)
    session.prompt()
    return session


def kept_clearances():
    return list(Path(state_folder()).glob("clearances/*/*"))


# What is quick


@pytest.mark.parametrize("agent", TOOLS)
def test_the_assistants_calls_and_a_stop_that_changed_nothing_are_quick(assisted, agent):
    assisted.write("shop/draft.py", "the person's\n")
    session = prompted(assisted, agent)
    for action, subject in (("read", PRICE), ("write", "new.py"), ("write", "/new"), ("run", "ls")):
        assert session.is_quick(session.call(action, subject))
        assert session.is_quick(session.call(action, subject, "after_tool"))
    for refused in (("write", "rolebound.toml"), ("run", "rolebound uninstall")):
        assert not session.is_quick(session.call(*refused))
    sh(assisted.folder, f"touch {PRICE} build.log .DS_Store")
    assert session.is_quick(session.event("stop"))


@pytest.mark.parametrize("agent", TOOLS)
def test_a_runs_reads_and_commands_are_quick_and_so_are_a_files_later_writes(started, agent):
    session = prompted(started, agent)
    session.send(session.call("read", PRICE))  # Some clients are briefed only now.
    session.send(session.call("read", PRICE))
    write = session.call("write", PRICE)
    assert session.is_quick(session.call("read", "README.md"))
    assert session.is_quick(session.call("run", "make"))
    assert not session.is_quick(write)
    assert session.send(write) == {}
    assert session.is_quick(write)
    assert session.is_quick(session.call("write", PRICE, "after_tool"))
    for refused in (("write", "README.md"), ("write", ""), ("run", "rolebound abort")):
        assert session.send(session.call(*refused))
        assert not session.is_quick(session.call(*refused))
    assert session.is_quick(write), "it was forgotten when the journal grew"
    assert not session.is_quick(session.event("stop"))


def test_a_write_clears_the_files_beside_it_that_the_role_would_allow(project):
    sh(project.folder, "touch shop/tax.py; git add .; git commit -qm Tax; touch shop/theirs.py")
    project.ok(*START)
    session = prompted(project)
    session.send(session.call("write", PRICE))
    assert session.is_quick(session.call("write", "shop/tax.py"))
    assert not session.is_quick(session.call("write", "shop/theirs.py"))


def test_a_project_that_has_neither_is_quick_until_it_has_settings(project):
    session = prompted(project)
    write = session.call("write", "rolebound.toml")
    assert session.is_quick(write)
    project.write("rolebound.toml", ASSISTANT["rolebound.toml"])
    assert not session.is_quick(write)


def test_a_hook_with_flags_is_quick_and_shares_no_clearance(project, tmp_path):
    flags = ("--store", f"sqlite:///{tmp_path}/runs.db")
    project.ok(*START, *flags)
    session = prompted(project, flags=flags)
    session.prompt()
    assert session.is_quick(read := session.call("read", PRICE))
    assert not BothPaths(project).is_quick(read)


def test_a_borrowed_hook_is_quick_once_the_clients_own_has_been_seen(started):
    borrowed, own = prompted(started, "cursor", hook="claude"), BothPaths(started, "cursor")
    assert borrowed.send(write := borrowed.call("write", "README.md"))
    own.prompt()
    assert borrowed.send(write) == {}
    assert borrowed.is_quick(write)
    sh(started.folder, "rm .git/rolebound/hooks/own-hook-*")
    assert not borrowed.is_quick(write)


# What voids a clearance

CHANGES_TO_A_RUN = {
    "a question": lambda project: project.ok(*ASK),
    "its end": lambda project: project.ok("abort"),
    "another run": lambda project: project.ok(*START[:-1], "r2", "--take-over"),
    "a link": lambda project: sh(project.folder, f"ln -sf ../README.md {PRICE}"),
    "a lost store": lambda project: sh(project.folder, "rm .git/rolebound/runs.db*"),
    "a lost claim": lambda project: sh(project.folder, "rm .git/rolebound/claim/*"),
    "a folder's runs": lambda project: sh(project.folder, "mkdir .rolebound"),
    "a new briefing": lambda project: sh(
        project.folder, "cd .git/rolebound/hook-sessions/*; echo Read this. > unsent"
    ),
}


@pytest.mark.parametrize("change", CHANGES_TO_A_RUN)
def test_a_change_to_the_run_voids_its_clearance(started, change):
    session = prompted(started)
    session.send(write := session.call("write", PRICE))
    assert session.is_quick(write)
    CHANGES_TO_A_RUN[change](started)
    assert not session.is_quick(write)


def test_a_run_that_starts_voids_the_assistants(assisted):
    session = prompted(assisted)
    assisted.ok(*START, "--scope", "shop/**")
    assert not session.is_quick(session.call("write", "README.md"))
    assert not session.is_quick(session.event("stop"))


def test_a_time_budget_runs_out_on_a_clearance(project):
    project.write("pyproject.toml", f"{SETTINGS}budget = {{seconds = 1000}}\n")
    project.ok(*START)
    session = prompted(project)
    assert session.is_quick(command := session.call("run", "make"))
    with patch("time.time", return_value=time.time() + 1000):
        assert not session.is_quick(command)


def test_a_guard_that_looks_at_reads_has_each_put_to_it(project, tmp_path):
    directory = lay_out(project.folder / "mission")
    session = BothPaths(project, "pi")
    session.prompt(run_directory=str(directory))
    session.send(read := session.call("read", PRICE))
    assert session.is_quick(read)
    assert not session.is_quick(session.call("read", "mission/skills/validator-1/SKILL.md"))
    assert not session.is_quick(session.call("read", PRICE, session="the runner's"))
    sh(project.folder, "mv mission moved; ln -s shop mission")
    assert not session.is_quick(read)


OWN_ROLE = """
import os
from attrs import frozen
from rolebound import Action, Move, call_of, define, guard

@frozen
class Submit(Action):
    '''Hand it over.'''

@guard
def is_open(run, use):
    '''Work only while the shop is open.'''
    return not os.path.exists("closed")

moves = [Move("writing", Submit, "complete")]
plain = define("writer", states=["writing"], moves=moves)
guarded = define("writer", states=["writing"], moves=moves, tool_guards=[is_open])
counted = define("writer", states=["writing"], moves=[*moves, Move("writing", call_of("Read"))])
"""


@pytest.mark.parametrize(("role", "is_quick"), [("plain", 1), ("guarded", 0), ("counted", 0)])
def test_a_users_tool_guard_is_always_asked_and_a_named_tool_always_journalled(
    project, role, is_quick
):
    project.write("team.py", OWN_ROLE)
    project.ok(*START, "--role", f"team:{role}")
    session = prompted(project)
    session.send(read := session.call("read", PRICE))
    assert session.is_quick(read) == is_quick


@pytest.mark.parametrize("change", ["upgrade", "distrust"])
def test_a_change_to_an_own_role_voids_its_clearance(project, change):
    project.write("team.py", OWN_ROLE)
    project.write("other.py", OWN_ROLE)
    project.ok(*START, "--role", "team:plain")
    if change == "upgrade":
        project.ok("upgrade", "--role", "other:plain")  # So that it is trusted already.
    session = prompted(project)
    assert session.is_quick(command := session.call("run", "make"))
    if change == "upgrade":
        project.ok("upgrade", "--role", "team:plain")
    else:
        sh(state_folder(), "rm vouched/*")
    assert not session.is_quick(command)


def test_a_tool_that_the_settings_describe_is_judged_by_them(project):
    project.write("pyproject.toml", SETTINGS + 'tools = {save = "writes to"}\n')
    project.ok(*START)
    session = prompted(project)
    assert session.is_quick(session.call("mcp__disk__other", {"to": "README.md"}))
    assert not session.is_quick(session.call("mcp__disk__save", {"to": "README.md"}))


CHANGES_IN_A_TURN = [
    f"echo mended > {PRICE}",
    f"cp -p {PRICE} ../was; echo BROKEN > {PRICE}; touch -r ../was {PRICE}",
    "echo another > shop/draft.py",
    "rm shop/draft.py",
    "git checkout -q README.md",
    f"rm {PRICE}",
    f"chmod +x {PRICE}",
    "mkdir new; echo '*' > new/.gitignore; touch new/hidden.py",
    "echo new.py >> .git/info/exclude; touch new.py",
    "git add -f old.log",
    "mkdir .cursor; echo {} > .cursor/hooks.json",
    "git commit -qam Theirs",
    "git branch left $(git commit-tree -p HEAD -m Left HEAD^{tree})",
    "git init -q inner",
]


@pytest.mark.parametrize("script", CHANGES_IN_A_TURN)
def test_a_change_in_the_turn_voids_its_stop(assisted, script):
    sh(assisted.folder, "echo theirs | tee README.md shop/draft.py old.log")
    sh(assisted.folder, "echo .cursor >> .git/info/exclude")
    session = prompted(assisted)
    sh(assisted.folder, script)
    assert not session.is_quick(session.event("stop"))


def test_a_change_within_a_nested_repository_is_not_missed(assisted):
    sh(assisted.folder, "git clone -q . ../inner; mv ../inner .")
    session = prompted(assisted)
    assisted.write(f"inner/{PRICE}", "mended\n")
    assert not session.is_quick(session.event("stop"))


def test_a_stop_is_judged_in_full_unless_it_is_the_plain_end_of_the_only_turn(assisted):
    session = prompted(assisted)
    assert not session.is_quick(session.event("stop", background_tasks=[{"type": "agent"}]))
    assert not session.is_quick(session.event("stop", agent_id="a1"))
    session.prompt(session_id="another")
    assert not session.is_quick(session.event("stop"))


def test_work_that_is_unproven_is_mentioned_at_every_stop(assisted):
    session = prompted(assisted)
    assisted.write(PRICE, "cut off\n")
    session.prompt()
    assert not session.is_quick(session.event("stop"))


def test_a_stop_that_has_an_old_refusal_to_forget_is_judged_in_full(assisted):
    session = prompted(assisted)
    assisted.write("rolebound.toml", "")
    assert any("UNPROVEN" in str(session.send(session.event("stop"))) for _ in range(5))
    sh(assisted.folder, "git checkout -q .")
    session.prompt()
    assert not session.is_quick(session.event("stop"))


def test_another_installation_uses_none_of_this_ones_clearances(assisted):
    session = prompted(assisted)
    with patch("rolebound.cli._quick.clearance.__file__", __file__):
        assert not session.is_quick(session.call("read", PRICE))


# Where clearances are kept


@pytest.mark.parametrize("damage", [b"", b'{"conditions": [', b"[1]", b"{}", b"\xff"])
def test_a_damaged_clearance_only_costs_time(assisted, damage):
    session = prompted(assisted)
    for file in kept_clearances():
        file.write_bytes(damage)
    assert not session.is_quick(session.event("stop"))
    assert not session.is_quick(read := session.call("read", PRICE))
    assert session.send(read) == {}
    assert session.is_quick(read)


@pytest.mark.parametrize("place", ["shop/state", "shop/README.md", "a-file"])
def test_none_is_kept_in_the_project_or_where_it_cannot_be(assisted, tmp_path, monkeypatch, place):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / place))
    session = BothPaths(assisted)
    assert session.prompt() == session.send(session.event("stop")) == {}
    assert session.send(session.event("SessionEnd")) == {}
    assert sh(assisted.folder, "git status --short") == ""


def test_a_sessions_end_drops_its_own_and_those_long_forgotten(assisted):
    session = BothPaths(assisted)
    session.prompt(session_id="killed")
    os.utime(kept_clearances()[0].parent, (0, 0))
    session.prompt(session_id="live")
    session.prompt()
    session.send(session.event("SessionEnd"))
    assert len(kept_clearances()) == 1
    assert session.is_quick(session.call("read", PRICE, session_id="live"))


def test_a_program_that_fails_or_hangs_gives_no_output(monkeypatch):
    assert spawn.output_of(["sh", "-c", "echo $WORD"], {"WORD": "hello"}) == b"hello\n"
    with pytest.raises(OSError, match="failed"):
        spawn.output_of(["sh", "-c", "exit 1"], {})
    monkeypatch.setattr(spawn, "_PATIENCE", 0.01)
    with pytest.raises(OSError, match="hangs"):
        spawn.output_of(["sleep", "60"], {})


# Sessions made at random

PATHS = [PRICE, "shop/link", "README.md", "rolebound.toml", "shop/.mcp.json", "../out", ".git/x"]
COMMANDS = ["make", "rolebound abort", "rolebound call ask", "echo rolebound accept"]
SCRIPTS = [
    f"echo $RANDOM > {PRICE}",
    "git checkout -q .",
    "git commit -qam Work --allow-empty",
    "touch shop/x.log shop/.DS_Store",
    "ln -sf price.py shop/link",
    "ln -sf ../README.md shop/link",
    "ln -sf ../rolebound.toml shop/link",
]
COMMAND_LINES = [
    ("start", "--id", "F1", "--goal", "Mend it.", "--scope", "shop/**", "--skip-baseline"),
    ("call", "extend_scope", "path=README.md", "reason=It names the price."),
    ASK,
    ("decide", "answer", "text=Up.", "--by", "Ann"),
    ("abort",),
]


def any_call(session, chance):
    action = chance.choice(["read", "write", "write", "run"])
    subject = chance.choice(COMMANDS if action == "run" else PATHS)
    kind = chance.choice(["before_tool", "before_tool", "after_tool"])
    subagent = {"agent_id": "a1", "is_subagent": True} if chance.random() < 0.1 else {}
    return session.call(action, subject, kind, **subagent)


@pytest.mark.parametrize(
    ("agent", "seed"),
    [
        pytest.param(agent, seed, marks=[pytest.mark.slow] * (seed > 0))
        for agent in TOOLS
        for seed in range(int(os.environ.get("QUICK_PATH_SEEDS", "2")))
    ],
)
def test_the_two_paths_agree_on_a_random_session(assisted, agent, seed):
    chance, session, quick = random.Random(f"{agent} {seed}"), prompted(assisted, agent), []
    if chance.random() < 0.5:
        assisted.ok(*COMMAND_LINES[0])
    for _ in range(12):
        calls = [any_call(session, chance) for _ in range(3)]
        for event in calls:
            session.send(event)
        match chance.choice(["script", "command", "prompt", "stop"]):
            case "script":
                sh(assisted.folder, chance.choice(SCRIPTS))
            case "command":
                assisted(*chance.choice(COMMAND_LINES))
            case "prompt":
                session.prompt(chance.choice(["Go on.", "rolebound accept", "rolebound allow"]))
            case "stop":
                session.send(session.event("stop"))
        quick += map(session.is_quick, [*calls, session.event("stop")])
    assert set(quick) == {True, False}


# What it loads

LISTING_IMPORTS = """
import sys
before = set(sys.modules)
from rolebound.cli import main
main(["hook", "claude"])
print(*sys.modules.keys() - before, file=sys.stderr)
"""
STANDARD = "import __future__, atexit, collections.abc, contextlib, errno, fcntl, gc, importlib"
STANDARD += ", io, json, select, typing; from rolebound import _hashing"
STANDARD += "; typing.NamedTuple('N', [('n', 'int')])"  # From Python 3.14, this imports more.
OURS = """
    _disk _paths cli cli._assistant cli._assistant.tool_calls cli._assistant.turns cli._quick
    cli._quick.answer cli._quick.clearance cli._quick.probes cli._state_folder hosts hosts._hooks
    hosts._hooks.activity hosts._hooks.claude hosts._hooks.client_tools hosts._hooks.dialect
    hosts._hooks.events hosts._hooks.fields hosts._hooks.state hosts._hooks.tool_rules
"""
DIALECTS = {f"hosts._hooks.{name}" for name in (*TOOLS, "plugins")}


def loaded(session, event, standard=STANDARD):
    """What it imports beyond those standard modules, and all that they import."""
    program = [sys.executable, "-c", f"{standard}\n{LISTING_IMPORTS}"]
    done = session.project.process(stdin=json.dumps(event), program=program)
    assert done.out == "{}\n"
    return {name.removeprefix("rolebound.") for name in done.err.split()} - set(OURS.split())


def test_it_imports_only_these_under_the_assistant(assisted, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "")
    session = prompted(assisted)
    assert loaded(session, session.call("run", "make")) == set()
    assert loaded(session, session.call("write", PRICE)) <= DIALECTS
    assert loaded(session, session.event("stop")) == {"cli._quick.spawn"}


def test_it_imports_only_these_under_a_run(started, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "")
    session = prompted(started)
    assert loaded(session, session.call("read", PRICE), f"{STANDARD}; import sqlite3") == set()
    assert loaded(session, session.call("write", PRICE, "after_tool")) == set()


def test_the_installed_program_answers_and_exits(assisted, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "")
    event = json.dumps(prompted(assisted).call("read", PRICE))
    assert assisted.process("hook", "claude", stdin=event) == (0, "{}\n", "")
