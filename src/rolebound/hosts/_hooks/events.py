"""What a coding agent tells a hook, and what the hook answers, in no client's words."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "session_start", "prompt", "before_tool", "after_tool", "after_batch", "stop", "session_end"
]

SERVER = "rolebound"
"""The name that the MCP server must have for its tools to be known as ours."""


class ToolCall(NamedTuple):
    name: str
    """The client's name for the tool."""
    arguments: Mapping[str, Any]
    id: str = ""
    """Empty where the client gives none."""
    access: Literal["read", "write", "execute"] | None = None
    """None for a tool that is not the client's own."""
    paths: tuple[str, ...] = ()
    """The files that it names, as absolute paths."""
    command: str = ""
    """A shell tool's command line."""
    result: object = None
    has_failed: bool = False
    never_started: bool = False
    """Of a call that has failed: the tool certainly did nothing."""
    goes_on: bool = False
    """After a tool: it is still running in the background, and `result` only says so."""
    mcp_server: str = ""
    """Of an MCP tool. Empty where the client does not say."""
    mcp_tool: str = ""
    """Of an MCP tool: its server's own name for it."""
    is_housekeeping: bool = False
    """It touches only what is the client's own, such as its plans, its notes or its tool list."""
    opens_worktree: bool = False
    """It takes the agent, or a subagent, to another copy of the project."""


class HookEvent(NamedTuple):
    kind: Kind
    session: str = ""
    folder: str = ""
    """The session's current folder."""
    prompt: str = ""
    """What arrived as the user's message. Some clients feed a veto back this way."""
    call: ToolCall | None = None
    is_subagent: bool = False
    is_waiting: bool = False
    """At a stop: the agent's own background work goes on, and will wake it."""
    was_interrupted: bool = False
    """At a stop: the person or an error cut the turn short."""
    was_vetoed: bool = False
    """At a stop: the client says that a hook has already sent the agent back in this turn."""
    continues: bool = False
    """At a session's start or end: the conversation goes on, as after compaction."""
    is_automatic: bool = False
    """Of a prompt: the client wrote it, as when background work ends. No person has spoken."""
    prompt_id: str = ""
    batch: tuple[ToolCall, ...] = ()
    """After a batch: its calls. One that had no event after it was never run."""
    has_background_commands: bool = False
    """At a stop: a command that it started is still running. Like a server, it may never end."""
    transcript: str = ""
    """The path of the client's own record of the session."""
    can_ask: bool = False
    """Before a tool: the client would put an answer's `question` to the person."""
    run_directory: str = ""
    """Of a prompt from a pi-missions runner to a worker: where its assignment is."""


class Answer(NamedTuple):
    """An empty one is no objection, and leaves the client's own permissions in force."""

    refusal: str = ""
    """Why a tool call is denied or a stop is vetoed. The agent reads it."""
    context: str = ""
    """For the agent to read."""
    notice: str = ""
    """For the person to read."""
    question: str = ""
    """Before a tool, if the event `can_ask`: the call may run only if the person says yes."""
