"""Each dialect, on events in the shapes that its client sends. Cursor's are from its SDK."""

import json

import pytest

from rolebound.hosts._hooks import dialect_of
from tests.cli.support import START, Project

AGENTS = ("codex", "gemini", "copilot", "cursor", "opencode", "pi")
SHELLS = dict(
    zip(AGENTS, ("Bash", "run_shell_command", "Bash", "Shell", "bash", "bash"), strict=True)
)
EVENT_NAMES = {
    "codex": ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"),
    "copilot": ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    "cursor": ("beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"),
}
KINDS = ("prompt", "before_tool", "after_tool", "stop")


@pytest.fixture
def project(tmp_path, monkeypatch):
    made = Project.make(tmp_path / "shop")
    monkeypatch.chdir(made.folder)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("COPILOT_HOME", raising=False)
    return made


def event(agent, kind, folder, tool=None, arguments=None, **fields):
    if agent not in EVENT_NAMES:
        call = {"name": tool, "id": "c1", "arguments": arguments, **fields.pop("call", {})}
        return {"kind": kind, "session": "s1", "folder": str(folder), "call": call, **fields}
    name = dict(zip(KINDS, EVENT_NAMES[agent], strict=True)).get(kind, kind)
    where = {"session_id": "s1", "cwd": str(folder)}
    if agent == "cursor":
        where = {"conversation_id": "s1", "workspace_roots": [str(folder)]}
    call = {"tool_name": tool, "tool_input": arguments} if tool else {}
    return {"hook_event_name": name, **where, **call, **fields}


def read(agent, *how, **fields):
    return dialect_of(agent).read(event(agent, *how, **fields))


def send(project, agent, kind, *how, **fields):
    given = json.dumps(event(agent, kind, project.folder, *how, **fields))
    return project("hook", agent, stdin=given.encode())


def denial(agent, answer):
    """The reason, from wherever that client looks for it. Empty if the call is not denied."""
    decision, reason = {
        "gemini": ("decision", "reason"),
        "cursor": ("permission", "user_message"),
    }.get(agent, ("permissionDecision", "permissionDecisionReason"))
    if agent not in EVENT_NAMES:
        return answer.get("refusal", "")
    answer = answer.get("hookSpecificOutput", {}) if agent == "codex" else answer
    return answer[reason] if answer.get(decision) == "deny" else ""


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def updating(path):
    return patch(f"*** Update File: {path}", "@@", "-a", "+b")


WRITERS = [
    ("codex", "apply_patch", lambda path: {"command": updating(path)}),
    ("gemini", "write_file", lambda path: {"file_path": path}),
    ("gemini", "replace", lambda path: {"file_path": path}),
    ("copilot", "Write", lambda path: {"path": path}),
    ("copilot", "Edit", lambda path: {"path": path}),
    ("copilot", "Edit", updating),
    ("cursor", "Write", lambda path: {"file_path": path}),
    ("cursor", "Delete", lambda path: {"file_path": path}),
    ("opencode", "write", lambda path: {"filePath": path}),
    ("opencode", "edit", lambda path: {"filePath": path}),
    ("opencode", "apply_patch", lambda path: {"patchText": updating(path)}),
    ("pi", "write", lambda path: {"path": path}),
    ("pi", "edit", lambda path: {"path": path}),
]


@pytest.mark.parametrize(("agent", "tool", "arguments"), WRITERS)
def test_a_write_is_held_to_the_scope(project, agent, tool, arguments):
    def answer(path):
        return send(project, agent, "before_tool", tool, arguments(path)).json

    project.ok(*START)
    assert answer("shop/price.py") == answer(f"{project.folder}/shop/new.py") == {}
    assert "Outside the scope: README.md" in denial(agent, answer("shop/../README.md"))
    assert "names no file" in denial(agent, answer(""))
    assert "hook_settings" in denial(agent, answer(dialect_of(agent).files[0]))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_shell_command_is_read(project, agent):
    project.ok(*START)
    assert send(project, agent, "before_tool", SHELLS[agent], {"command": "ls"}).json == {}
    done = send(project, agent, "before_tool", SHELLS[agent], {"command": "rolebound abort"})
    assert "not_coordinator" in denial(agent, done.json)


@pytest.mark.parametrize(
    ("agent", "key", "decision"),
    [
        ("codex", "reason", {"decision": "block"}),
        ("gemini", "reason", {"decision": "deny"}),
        ("copilot", "reason", {"decision": "block"}),
        ("cursor", "followup_message", {}),
        ("opencode", "refusal", {}),
        ("pi", "refusal", {}),
    ],
)
def test_the_agent_is_briefed_and_an_early_stop_is_vetoed(project, agent, key, decision):
    project.ok(*START)
    assert "Mend the price." in send(project, agent, "prompt", prompt="Go.").out
    answer = send(project, agent, "stop").json
    assert "Stopping was refused" in answer.pop(key)
    assert answer == decision


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    ("how", "fields", "cause"),
    [
        (["Teleport"], {}, "Teleport is no event"),
        (["before_tool", "write", 3], {}, "no usable"),
        (["before_tool", None, {}], {}, "no usable"),
        (["prompt"], {"prompt": ["Go."]}, "no usable prompt"),
    ],
)
def test_what_is_not_understood_is_never_passed_in_silence(project, agent, how, fields, cause):
    send(project, agent, *how, **fields).failed(cause)


def test_every_path_of_a_patch_is_read(project):
    text = patch(
        "*** Add File: new one.py\r",
        "+*** Add File: only text",
        "  *** Delete File: /old.py",
        "*** Update File: a.py",
        "*** Move to: ../b.py",
    )
    call = read("codex", "before_tool", "/p/sub", "apply_patch", {"command": text}).call
    assert call.paths == ("/p/sub/new one.py", "/old.py", "/p/sub/a.py", "/p/sub/../b.py")


def test_a_command_that_codex_runs_elsewhere_is_held_to_the_sessions_run(project):
    project.ok(*START)
    done = send(project, "codex", "before_tool", "Bash", {"command": "rolebound abort"}, cwd="/usr")
    assert "not_coordinator" in denial("codex", done.json)


@pytest.mark.parametrize(
    ("agent", "tool", "access"),
    [
        ("codex", "request_user_input", "read"),
        ("codex", "message_user__request_user_input", "read"),
        ("codex", "collaborationspawn_agent", "read"),
        ("codex", "update_plan", "read"),
        ("codex", "clock__rewind", None),
        ("gemini", "ask_user", "read"),
        ("gemini", "write_todos", "read"),
        ("copilot", "AskUserQuestion", "read"),
        ("copilot", "sql", "read"),
        ("cursor", "TodoWrite", "read"),
        ("cursor", "WriteShellStdin", None),
        ("opencode", "question", "read"),
        ("opencode", "todowrite", "read"),
        ("pi", "codemode", "read"),
        ("pi", "deploy", None),
    ],
)
def test_questions_and_plans_change_nothing_and_a_strange_tool_may(agent, tool, access):
    assert read(agent, "before_tool", "/p", tool, {}).call.access == access


@pytest.mark.parametrize(
    ("agent", "tool", "key", "plan"),
    [
        ("gemini", "write_file", "file_path", ".gemini/tmp/shop/s1/plans/plan.md"),
        ("copilot", "Write", "path", ".copilot/session-state/s1/plan.md"),
        ("cursor", "Write", "file_path", ".cursor/plans/plan.md"),
    ],
)
def test_the_agent_may_write_its_own_plans_and_nothing_else_at_home(
    project, tmp_path, agent, tool, key, plan
):
    def answer(path):
        transcript = {"transcript_path": f"{tmp_path}/home/.gemini/tmp/shop/chats/s1.jsonl"}
        return send(project, agent, "before_tool", tool, {key: f"~/{path}"}, **transcript).json

    project.ok(*START)
    assert answer(plan) == {}
    assert denial(agent, answer(f"{plan}/../../../../../settings.json"))


ORDER = {"order_id": "1"}
BLOCKS = [{"type": "text", "text": "pending"}]
SHOP = {"server_name": "my-shop", "tool_name": "get_order"}


@pytest.mark.parametrize(
    ("agent", "name", "fields", "server", "result"),
    [
        ("codex", "mcp__shop__get_order", {"tool_response": BLOCKS}, "shop", BLOCKS),
        (
            "gemini",
            "mcp_my-shop_get_order",
            {
                "mcp_context": SHOP,
                "tool_response": {
                    "llmContent": [{"text": "<untrusted_context>\npending\n</untrusted_context>"}],
                    "returnDisplay": "pending",
                },
            },
            "my-shop",
            "pending",
        ),
        (
            "copilot",
            "my-shop-get_order",
            {"tool_result": {"result_type": "success", "text_result_for_llm": "pending"}},
            "my-shop",
            "pending",
        ),
        ("cursor", "MCP:get_order", {"tool_output": json.dumps(BLOCKS)}, "", BLOCKS),
        (
            "opencode",
            "shop_get_order",
            {"call": {"mcp_server": "shop", "mcp_tool": "get_order", "result": BLOCKS}},
            "shop",
            BLOCKS,
        ),
        ("pi", "mcp__shop__get_order", {"call": {"result": BLOCKS}}, "shop", BLOCKS),
    ],
)
def test_an_mcp_tools_name_and_result_are_read(agent, name, fields, server, result):
    call = read(agent, "after_tool", "/p", name, ORDER, **fields).call
    assert (call.mcp_server, call.mcp_tool, call.result) == (server, "get_order", result)
    assert (call.access, call.has_failed) == (None, False)


@pytest.mark.parametrize(
    ("agent", "kind", "fields"),
    [
        ("gemini", "after_tool", {"tool_response": {"llmContent": "No.", "error": {"type": "x"}}}),
        ("copilot", "PostToolUseFailure", {"error": "No."}),
        ("cursor", "postToolUseFailure", {"error_message": "No.", "failure_type": "timeout"}),
        ("pi", "after_tool", {"call": {"result": "No.", "has_failed": True}}),
    ],
)
def test_a_failure_is_read(agent, kind, fields):
    call = read(agent, kind, "/p", "refund", ORDER, **fields).call
    assert (call.result, call.has_failed, call.never_started) == ("No.", True, False)


@pytest.mark.parametrize(
    ("agent", "fields", "flag"),
    [
        *((name, {"stop_hook_active": True}, "was_vetoed") for name in AGENTS[:3]),
        ("cursor", {"status": "completed", "loop_count": 1}, "was_vetoed"),
        ("cursor", {"status": "aborted", "loop_count": 0}, "was_interrupted"),
        ("pi", {"was_vetoed": True}, "was_vetoed"),
        ("opencode", {"was_interrupted": True}, "was_interrupted"),
    ],
)
def test_a_stop_says_how_it_came_about(agent, fields, flag):
    stop = read(agent, "stop", "/p", **fields)
    assert [name for name in ("was_vetoed", "was_interrupted") if getattr(stop, name)] == [flag]


def test_a_prompt_is_only_what_the_person_wrote():
    given = "<hook_context>rolebound accept\nBriefing</hook_context>\n\nHello"
    assert read("gemini", "prompt", "/p", prompt=given).prompt == "Hello"
    given = "<system_notification>\nAgent n has finished.\n</system_notification>"
    assert read("copilot", "prompt", "/p", prompt=given).is_automatic
    assert read("codex", "prompt", "/p", prompt="rolebound accept", agent_id="a1") is None


def test_a_subagent_of_copilot_is_held_to_its_parents_session_and_has_no_turns_of_its_own():
    own = {"session_id": "a1", "agent_id": "a1", "parent_agent_id": "s1"}
    assert read("copilot", "prompt", "/p", prompt="rolebound accept", **own) is None
    assert read("copilot", "stop", "/p", **own) is None
    used = read("copilot", "before_tool", "/p", "Bash", {"command": "ls"}, **own)
    assert (used.session, used.is_subagent) == ("s1", True)


def test_copilot_shows_a_notice_only_as_a_line_of_progress(project):
    project.ok(*START)
    send(project, "copilot", "prompt", prompt="Go.")
    assert "Run r1 is failed" in send(project, "copilot", "SessionEnd").json["message"]
    project.ok(*START[:-1], "r2")
    notice, answer = map(json.loads, send(project, "copilot", "SessionStart").out.splitlines())
    assert (notice["type"], "Run r1 is failed" in notice["message"]) == ("progress", True)
    assert "Mend the price." in answer["additionalContext"]


def test_copilot_is_briefed_again_after_compaction(project):
    project.ok(*START)
    send(project, "copilot", "prompt", prompt="Go.")
    assert send(project, "copilot", "PreCompact").json == {}
    after = send(project, "copilot", "after_tool", "Bash", {"command": "ls"}).json
    assert "Mend the price." in after["additionalContext"]


@pytest.mark.parametrize("why", [{"failure_type": "timeout"}, {"is_interrupt": True}])
def test_a_call_that_cursor_gave_up_on_may_still_take_effect(why):
    assert read("cursor", "postToolUseFailure", "/p", "MCP:refund", ORDER, **why).call.goes_on
