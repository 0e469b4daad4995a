"""deepagents: a deep agent, and its subagents, held to one run."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from copy import copy
from typing import Any

from rolebound._engine.async_run import AsyncRun
from rolebound._engine.conversations import Conversations
from rolebound._engine.run import Run
from rolebound._work.host_tools import HostTool, executes, reads, writes
from rolebound.hosts._binding import Bindings, Descriptions
from rolebound.hosts._extras import needs_extra

with needs_extra("deepagents", python=(3, 11)):
    import deepagents
    from deepagents.backends import CompositeBackend, FilesystemBackend, StateBackend, StoreBackend
    from deepagents.backends.utils import validate_path
    from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT
    from langchain_core.messages import ToolCall
    from langgraph.graph.state import CompiledStateGraph

from rolebound.hosts.langchain import RoleMiddleware, ToolGuard

__all__ = ["create_deep_agent"]

_WRITERS = ("write_file", "edit_file", "delete")
_ARTIFACTS = "/.artifacts"
_HARMLESS = {"compact_conversation": reads()}


def create_deep_agent(
    run: Run | AsyncRun | Conversations,
    *arguments: Any,
    describe: Descriptions | None = None,
    only_open_tools: bool = False,
    **options: Any,
) -> CompiledStateGraph[Any, Any, Any, Any]:
    """`deepagents.create_deep_agent`, with a run first. The rest is passed on.

    The backend defaults to the run's own files, if it has any. What deepagents would save among
    them for itself is kept in the agent's state. Subagents have their tool calls judged by the run,
    but only the main agent can ask, commit or finish.

    deepagents' own tools need no description, and paths are read as the backend means them. Files
    in a state or store backend are not judged. The default backend has no shell. Large results and
    summaries go to `/.artifacts/`, which the file tools can read and a shell cannot. To choose the
    place, give a `CompositeBackend` an `artifacts_root`. Middleware that you build yourself keeps
    the backend that you gave it.

    A compiled subagent is built before the run can reach it, so give it `ToolGuard(run)` as
    middleware. Sending for a compiled or remote subagent counts as running a command.

    Under a tool policy, tools such as `task` and `write_todos` are refused like any that the role
    does not name. Leave `task` unguarded, or the calls inside it wait for it to end. Its
    description is not heard as the user's words. A subagent does not pause for approval: it is told
    to stop and call again.

    Args:
        run: A `Run`, an `AsyncRun` that has been opened, or `Conversations`.
        *arguments: Passed on to deepagents.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.
        only_open_tools: Show the main agent only the tools that are open in the run's state.
        **options: Passed on to deepagents.

    Returns:
        The compiled agent.

    Raises:
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """
    backend = _backend_for(Bindings(run), options.get("backend"))
    specs = list(options.get("subagents") or ())
    if all(spec["name"] != GENERAL_PURPOSE_SUBAGENT["name"] for spec in specs):
        # The default subagent inherits no middleware, so it is spelt out here.
        specs.insert(0, {**GENERAL_PURPOSE_SUBAGENT, "skills": options.get("skills")})
    guarded = [spec["name"] for spec in specs if not {"runnable", "graph_id"} & spec.keys()]

    def adding(guard: _DeepGuard, to: Mapping[str, Any]) -> dict[str, Any]:
        guard.backend, guard.subagents = backend, guarded
        return {**to, "middleware": [*(to.get("middleware") or ()), guard]}

    described = {**_HARMLESS, **(describe or {})}
    subagents = [
        adding(_DeepGuard(run, described), spec) if spec["name"] in guarded else spec
        for spec in specs
    ]
    theirs = [_name_of(tool) for spec in specs for tool in spec.get("tools") or ()]
    main = _DeepMiddleware(run, described, only_open_tools=only_open_tools, hidden_tools=theirs)
    options = adding(main, options) | {"backend": backend, "subagents": subagents}
    return deepagents.create_deep_agent(*arguments, **options)


def _backend_for(runs: Bindings, given: Any) -> object:
    if runs.only is None or runs.role.workspace is None:
        return given or StateBackend()
    workspace = runs.only.run.workspace
    backend = given or FilesystemBackend(root_dir=workspace.root, virtual_mode=True)
    is_placed = isinstance(backend, CompositeBackend) and backend.artifacts_root != "/"
    results = _real_path(backend, "/large_tool_results")
    if is_placed or results is None or posixpath.isabs(workspace.locate(results)):
        return backend
    return _with_artifacts_in_state(backend)


def _with_artifacts_in_state(backend: Any) -> CompositeBackend:
    """deepagents saves large results and old history as files, which would pass for the work."""
    # A composite within a composite would lose its shell.
    is_composite = isinstance(backend, CompositeBackend)
    default, routes = (backend.default, backend.routes) if is_composite else (backend, {})
    composite = copy(backend) if is_composite else CompositeBackend(default, routes)
    routes = {**routes, f"{_ARTIFACTS}/": StateBackend()}
    CompositeBackend.__init__(composite, default, routes, artifacts_root=_ARTIFACTS)
    return composite


def _name_of(tool: object) -> str:
    return str(getattr(tool, "name", None) or getattr(tool, "__name__", ""))


class _DeepGuard(ToolGuard):
    backend: object
    subagents: list[str]
    """Those whose calls are judged."""

    def _use(self, call: ToolCall) -> tuple[str, Mapping[str, Any], HostTool | None]:
        name, given = call["name"], call["args"]
        if name in self._runs.described:
            return super()._use(call)
        if name == "task":
            # A guarded subagent's calls are judged one by one. Any other could do anything.
            is_guarded = given.get("subagent_type") in self.subagents
            return name, given, reads() if is_guarded else executes()
        if name in (*_WRITERS, "read_file"):
            path = _real_path(self.backend, given.get("file_path"))
            does = writes if path and name in _WRITERS else reads
            return name, {"path": path}, does("path")
        return super()._use(call)


class _DeepMiddleware(_DeepGuard, RoleMiddleware):
    pass


def _real_path(backend: object, path: object) -> str | None:
    """The file that a tool's path means. None if it is not on a disk, or the tool rejects it."""
    if not isinstance(path, str):
        return None
    try:
        path = validate_path(path)
    except ValueError:
        return None
    if isinstance(backend, CompositeBackend):
        for prefix, inner in backend.sorted_routes:
            if f"{path}/".startswith(folder := prefix.rstrip("/") + "/"):
                return _real_path(inner, path[len(folder) - 1 :] or "/")
        return _real_path(backend.default, path)
    if isinstance(backend, FilesystemBackend) and backend.virtual_mode:
        return posixpath.join(backend.cwd, path.lstrip("/"))
    return None if isinstance(backend, StateBackend | StoreBackend) else path
