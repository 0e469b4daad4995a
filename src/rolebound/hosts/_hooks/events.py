"""What a coding agent tells a hook, and what the hook answers, in no client's words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Kind = Literal["session_start", "prompt", "before_tool", "after_tool", "stop", "session_end"]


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


class Answer(NamedTuple):
    """An empty one is no objection, and leaves the client's own permissions in force."""

    refusal: str = ""
    """Why a tool call is denied or a stop is vetoed. The agent reads it."""
    context: str = ""
    """For the agent to read."""
    notice: str = ""
    """For the person to read."""
