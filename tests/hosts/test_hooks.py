"""What the hooks do for every agent alike, where a client leaves things out or says them twice."""

import json
import os
import time
from pathlib import Path

import pytest

from rolebound.hosts._hooks import NAMES, dialect_of
from tests.cli.support import START
from tests.support.repos import sh

POLICY = """
from rolebound import UserMessage

plain = support()
careful = support(confirm=True)
literal = support().with_guard("refund", guards.came_from("order_id", UserMessage))
lenient = support(other_tools="allow")
closing = support(Move("serving", call_of("close_account"), "anonymous", confirm=True))
"""
PENDING = '{"order_id": "W1", "status": "pending"}'
ASKS = {"permission_mode": "default"}


def hook(project, client, event):
    return project.ok("hook", client, stdin=json.dumps(event).encode()).json


def copilots(project, name, **fields):
    return project.event(name, timestamp="2026-01-01T00:00:00Z", **fields)


def cursors(project, name, **fields):
    known = {"conversation_id": "c1", "workspace_roots": [str(project.folder)]}
    return {"hook_event_name": name, **known, **fields}


def refusals(project):
    log = project.ok("log", "--json").json
    return [reason["code"] for event in log for reason in event.get("unmet", ())]


def test_an_unknown_event_is_never_passed_in_silence(started):
    event = json.dumps(started.event("BeforeEverything")).encode()
    started("hook", "claude", stdin=event).failed("BeforeEverything", "nothing was judged")


def test_another_clients_event_is_answered_in_its_own_words(started):
    write = {"tool_name": "Write", "tool_input": {"path": "README.md", "file_path": "README.md"}}
    assert hook(started, "claude", cursors(started, "preToolUse", **write))["permission"] == "deny"
    answer = hook(started, "claude", copilots(started, "PreToolUse", **write))
    assert "Outside the scope" in answer["permissionDecisionReason"]


@pytest.mark.parametrize("hooks", [["claude"], ["claude", "copilot"], ["copilot", "claude"]])
def test_a_stop_is_vetoed_once_however_many_hooks_hear_of_it(started, hooks):
    for name in ("UserPromptSubmit", "Stop"):
        answers = [hook(started, client, copilots(started, name)) for client in hooks]
    assert [answer["decision"] for answer in answers if answer] == ["block"]
    assert refusals(started) == ["still_running"]


def test_every_agents_hook_files_are_out_of_any_scope(project):
    project.ok(*START, "--scope", "**")
    for path in {"rolebound.toml", *(file for name in NAMES for file in dialect_of(name).files)}:
        assert "[hook_settings]" in project.use("Write", {"file_path": path})
    assert not project.use("Write", {"file_path": "docs/not-rolebound.toml"})


@pytest.mark.parametrize("command", ["rolebound init --yes", "uv run rolebound uninstall"])
def test_setting_up_is_the_coordinators(started, command):
    assert "[not_coordinator]" in started.use("Bash", {"command": command})


def test_our_tools_are_known_where_the_client_names_no_server(started):
    started.hook("SessionStart")
    started.ok("call", "ask", "where=a", "choice=b", "consequence=c", "options=d")
    for tool, is_denied in [("MCP:give_up", False), ("MCP:deploy", True)]:
        answer = hook(
            started, "cursor", cursors(started, "preToolUse", tool_name=tool, tool_input={})
        )
        assert (answer.get("permission") == "deny") is is_denied


@pytest.mark.parametrize("line", ["Line {} of the goal.\n", "行{}の目標🙂"])
def test_a_briefing_comes_in_parts_that_the_client_does_not_cut(project, line):
    goal = "".join(map(line.format, range(1500))).strip()
    project.ok("start", "--id", "F1", "--goal", goal)
    read = {"tool_name": "Read", "tool_input": {}}
    answers = [project.hook("SessionStart"), project.hook("UserPromptSubmit")]
    assert project.hook("PostToolUse", agent_id="a subagent", **read) == {}
    answers += [project.hook("PostToolUse", **read) for _ in range(4)]
    parts = [answer["hookSpecificOutput"]["additionalContext"] for answer in answers if answer]
    assert answers[-1] == {}
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 10_000
    bodies = [part.removeprefix("[The briefing, continued.]\n\n") for part in parts]
    assert goal in "".join(body.partition("\n\n[The briefing goes on.")[0] for body in bodies)


def test_waiting_spends_no_budget(started):
    for _ in range(5):
        answer = started.hook("Stop", background_tasks=[{"type": "subagent"}])
        assert answer == {"systemMessage": answer["systemMessage"]}
    assert refusals(started) == []


def test_a_command_that_may_never_end_gets_one_reminder_a_turn(started):
    serving = {"background_tasks": [{"type": "shell"}]}
    for _ in range(5):
        assert started.hook("Stop", **serving)["decision"] == "block"
        assert (
            "is not finished"
            in started.hook("Stop", stop_hook_active=True, **serving)["systemMessage"]
        )
    assert started.status()["status"] == "running"


def agent_writes(project, path):
    call = {"tool_name": "Bash", "tool_input": {"command": "./generate"}}
    project.hook("PreToolUse", **call)
    project.write(path, "the agent's\n")
    project.hook("PostToolUse", **call)


def person_writes(project, path):
    project.write(path, "mine\n")
    os.utime(project.folder / path, (now := time.time(), now))  # File times are coarse.


def test_quitting_leaves_what_a_person_changed_between_turns(started):
    started.hook("SessionStart")
    agent_writes(started, "shop/both.py")
    person_writes(started, "shop/both.py")
    started.hook("UserPromptSubmit", prompt="Go on.")
    agent_writes(started, "shop/price.py")
    started.use("Bash", {"command": "a command that the person turns down"})
    person_writes(started, "shop/tax.py")
    said = started.hook("SessionEnd", reason="other")["systemMessage"]
    assert sh(started.folder, "git status --porcelain").split()[1::2] == [
        "shop/both.py",
        "shop/tax.py",
    ]
    assert "left in place: shop/both.py, shop/tax.py" in said
    assert "Uncommitted work on shop/price.py was saved" in said
    assert started.hook("SessionStart", session_id="s2") == {"systemMessage": said}
    assert started.hook("SessionStart", session_id="s3") == {}


class Conversation:
    """A tool policy's session, in Copilot's events: they have no id for a call."""

    def __init__(self, project, role):
        self.project = project
        shop = (Path(__file__).parents[1] / "support/shop.py").read_text()
        project.write("policy.py", shop + POLICY)
        project.ok("start", "--role", f"policy:{role}")
        self.call("find_customer", "ann", email="ann@example.com")
        self.call("get_order", PENDING, order_id="W1")

    def send(self, name, **fields):
        return hook(self.project, "copilot", copilots(self.project, name, **fields))

    def begin(self, tool, **arguments):
        answer = self.send("PreToolUse", tool_name=f"shop-{tool}", tool_input=arguments)
        return answer.get("permissionDecisionReason", "")

    def end(self, tool, result, **arguments):
        given = {"tool_input": arguments, "tool_result": {"text_result_for_llm": result}}
        self.send("PostToolUse", tool_name=f"shop-{tool}", **given)

    def call(self, tool, result, **arguments):
        assert not self.begin(tool, **arguments)
        self.end(tool, result, **arguments)

    def requests(self):
        return self.project.status()["requests"]


@pytest.fixture
def converse(project, monkeypatch):
    monkeypatch.setattr("rolebound.hosts._hooks.calls.WAIT", 0)
    return lambda role="plain": Conversation(project, role)


def test_calls_with_no_id_are_told_apart_by_their_arguments(converse):
    talk = converse()
    for order in ("W2", "W3"):
        assert not talk.begin("get_order", order_id=order)
    for order, status in [("W2", "pending"), ("W3", "shipped")]:
        talk.end("get_order", json.dumps({"order_id": order, "status": status}), order_id=order)
    assert "It is shipped" in talk.begin("cancel_order", order_id="W3")
    assert not talk.begin("cancel_order", order_id="W2")


@pytest.mark.parametrize("then", ["Stop", "UserPromptSubmit", "another call"])
def test_a_call_whose_end_is_never_reported_is_not_taken_for_undone(converse, then):
    talk = converse()
    assert not talk.begin("refund", order_id="W1")
    if then != "another call":
        talk.send(then)
        assert len(talk.requests()) == 1
    assert "[unresolved]" in talk.begin("refund", order_id="W2")
    talk.end("refund", "Refunded.", order_id="W1")
    assert talk.requests() == []
    assert "[at_most_1" in talk.begin("refund", order_id="W1")


def test_a_look_up_whose_end_is_never_reported_holds_nothing_up(converse):
    talk = converse()
    assert not talk.begin("get_order", order_id="W2")
    assert not talk.begin("cancel_order", order_id="W1")


def test_guards_hear_the_person_and_not_the_client(converse, project):
    talk = converse("literal")
    talk.send("UserPromptSubmit", prompt="<system_notification>W1</system_notification>")
    project.hook("UserPromptSubmit", prompt="<task-notification>W1</task-notification>")
    assert "[order_id_from_user]" in talk.begin("refund", order_id="W1")
    talk.send("UserPromptSubmit", prompt="It is W1.")
    assert not talk.begin("refund", order_id="W1")


def test_a_veto_that_is_fed_back_is_no_persons_prompt(started):
    veto = hook(started, "copilot", copilots(started, "Stop"))["reason"]
    started.complete()
    write = copilots(started, "PreToolUse", tool_name="Write", tool_input={"path": "README.md"})
    for prompt, is_held in [(veto, True), ("Thank you.", False)]:
        hook(started, "copilot", copilots(started, "UserPromptSubmit", prompt=prompt))
        assert bool(hook(started, "copilot", write)) is is_held


def test_where_the_client_cannot_ask_a_confirmation_waits_for_decide(converse, project):
    talk = converse("careful")
    assert "waits for a person" in talk.begin("cancel_order", order_id="W1")
    assert "rolebound decide" in talk.send("Stop")["message"]
    project.ok("decide", "approve_call")
    assert not talk.begin("cancel_order", order_id="W1")


def claudes(tool, id):
    return {"tool_name": f"mcp__shop__{tool}", "tool_input": {"order_id": "W1"}, "tool_use_id": id}


def decision(project, call, **fields):
    return project.hook("PreToolUse", **call, **fields)["hookSpecificOutput"]["permissionDecision"]


def test_a_yes_in_the_client_is_journalled_and_used_once(converse, project):
    talk, first = converse("careful"), claudes("cancel_order", "1")
    assert decision(project, first, **ASKS) == "ask"
    project.hook("PostToolUse", **first, tool_response=PENDING)
    assert talk.requests() == []
    assert "in Claude Code" in project.ok("log").out
    assert decision(project, claudes("cancel_order", "2"), **ASKS) == "ask"


def test_the_client_is_not_trusted_to_ask_where_it_may_answer_for_itself(converse, project):
    converse("careful")
    call = claudes("cancel_order", "1")
    assert decision(project, call, permission_mode="bypassPermissions") == "deny"


def test_no_state_changes_before_the_person_has_answered(converse, project):
    converse("closing")
    assert decision(project, claudes("close_account", "1"), **ASKS) == "deny"
    assert project.status()["state"] == "serving"


def test_a_result_that_the_store_lost_is_not_taken_for_a_call_that_never_ran(converse, project):
    talk, call = converse(), claudes("refund", "1")
    assert project.hook("PreToolUse", **call) == {}
    said = project.hook("PostToolUse", **call, flags=["--store", "sqlite:///elsewhere.db"])
    assert "could not judge" in said["systemMessage"]
    project.hook("PostToolBatch", tool_calls=[call])
    assert talk.begin("refund", order_id="W1")


@pytest.mark.parametrize("command", ["rolebound decide approve_call", "cat x | rolebound hook pi"])
def test_an_agent_with_a_shell_may_not_plainly_speak_for_the_person(converse, project, command):
    converse("lenient")
    assert "[not_coordinator]" in project.use("Bash", {"command": command})
    assert not project.use("Bash", {"command": "ls"})


def test_an_observed_run_keeps_no_agent_from_its_subagents_or_worktrees(project):
    project.ok(*START, "--observe-only")
    assert not project.use("EnterWorktree", {})
    assert not project.use("mcp__rolebound__finish", {}, agent_id="a subagent")


def test_two_live_runs_are_not_passed_off_as_one(converse, project):
    talk = converse()
    project.ok(*START)
    assert "rolebound abort RUN" in talk.begin("get_order", order_id="W1")
    project.ok("abort", "r1")
    assert not talk.begin("get_order", order_id="W1")


def test_a_conversation_outlives_its_session(converse, project):
    talk = converse()
    talk.call("refund", "Refunded.", order_id="W1")
    assert "holds the next session too" in talk.send("SessionEnd")["message"]
    assert "[at_most_1" in talk.begin("refund", order_id="W1")
