"""LangGraph: a role as one node of your own graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from rolebound._codec import unstructure
from rolebound._core.status import LIVE
from rolebound._engine.async_run import Opening
from rolebound._engine.resume import PortOptions, StartOptions, connect
from rolebound._engine.run import OnError, Run
from rolebound._work.brief import Brief
from rolebound._work.role import Role
from rolebound.hosts._extras import needs_extra

with needs_extra("langgraph"):
    from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
    from langgraph.errors import GraphBubbleUp

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["role_node"]

_OPENING_WORDS = {"messages": [("user", "Carry out the assignment in your briefing.")]}


def role_node(
    role: Role,
    agent: Callable[[Run], Runnable[Any, Any]],
    *,
    brief_key: str = "brief",
    handoff_key: str = "handoff",
    on_error: OnError = "fail",
    **options: Unpack[StartOptions],
) -> Runnable[Mapping[str, Any], dict[str, Any]]:
    """Make a node that takes a brief from the graph's state and puts the handoff there.

    Each visit to the node is one run, and a graph resumed from its checkpoint, in any process,
    picks that run up.

    Args:
        role: The role of each run.
        agent: Builds, from a run, an agent that has `RoleMiddleware(run)`.
        brief_key: The key of the graph's state that holds the brief.
        handoff_key: The key that receives the handoff, as plain data.
        on_error: As for `Run.start`.
        **options: Those of `Run.start`.

    Returns:
        The node, for `add_node`. It works in sync and async graphs.
    """

    def open_run(brief: Brief | Mapping[str, Any], config: RunnableConfig) -> Run:
        run_id = options.get("run_id") or _run_id(config)
        ports = connect(role, options)
        where: PortOptions = {"workspace": ports.workspace, "store": ports.store, "repo": None}
        where |= {"executor": ports.executor, "clock": ports.clock, "deps": ports.deps}
        if ports.store.read(run_id, 0, 1):
            return Run.resume(role, run_id, take_over=True, on_error=on_error, **where)
        start: StartOptions = {**options, **where, "run_id": run_id}
        return Run.start(role, brief, on_error=on_error, **start)

    def work(state: Mapping[str, Any], config: RunnableConfig) -> dict[str, Any]:
        with open_run(_read(state, brief_key), config) as run, _kept_across_interrupts(run):
            if run.status in LIVE:
                agent(run).invoke(_OPENING_WORDS, config)
        return {handoff_key: unstructure(run.handoff)}

    async def awork(state: Mapping[str, Any], config: RunnableConfig) -> dict[str, Any]:
        async with Opening(lambda: open_run(_read(state, brief_key), config)) as run:
            with _kept_across_interrupts(run.sync):
                if run.status in LIVE:
                    await agent(run.sync).ainvoke(_OPENING_WORDS, config)
        return {handoff_key: unstructure(run.handoff)}

    return RunnableLambda(work, awork, name=role.name)


def _read(state: object, key: str) -> Any:
    """None if it is missing, which `Run.start` refuses as a brief."""
    return state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)


def _run_id(config: RunnableConfig) -> str:
    """The same whenever this visit to the node is resumed: the namespace holds its task's id."""
    place = config["configurable"]
    visit = f"{place.get('thread_id')} {place['checkpoint_ns']}"
    return f"node-{sha256(visit.encode()).hexdigest()[:16]}"


@contextmanager
def _kept_across_interrupts(run: Run) -> Iterator[None]:
    """An interrupt travels as an exception, but it is no failure."""
    try:
        yield
    except GraphBubbleUp:
        run.detach()
        raise
