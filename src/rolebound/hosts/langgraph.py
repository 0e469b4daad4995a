"""LangGraph: a role as one node of your own graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from itertools import count
from typing import TYPE_CHECKING, Any

from rolebound._codec import unstructure
from rolebound._core.status import LIVE, Status
from rolebound._engine.async_run import Opening
from rolebound._engine.connect import PortOptions, StartOptions, connect
from rolebound._engine.run import OnError, Run
from rolebound._work.brief import Brief
from rolebound._work.role import Role
from rolebound.hosts._extras import needs_extra
from rolebound.ports import Store

with needs_extra("langgraph"):
    from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
    from langchain_core.runnables.config import DEFAULT_RECURSION_LIMIT
    from langgraph.errors import GraphBubbleUp

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["role_node"]

_OPENING_WORDS = {"messages": [("user", "Carry out the assignment in your briefing.")]}
_RAISED = "node-raised"  # On a run's shelf: it was an error that ended it.
_SCRATCHPAD = "__pregel_scratchpad"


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
    picks that run up. If an error failed it and the graph tries the node again, the new attempt is
    a `Run.retry` of it.

    That run is called `RUN-attempt-2`, and the agent goes on in it from its checkpoint. With
    `on_error="suspend"` it goes on in the same run, which stays live if the last attempt fails too.
    A run that the worker gave up, or that a budget ended, is not tried again. The agent keeps its
    own `recursion_limit`, unless the graph is given one other than the default of 25.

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
        first_id = options.get("run_id") or _run_id(config)
        ports = connect(role, options)
        where: PortOptions = {"workspace": ports.workspace, "store": ports.store, "repo": None}
        where |= {"executor": ports.executor, "clock": ports.clock, "deps": ports.deps}
        earlier_id, run_id = _attempt_ids(ports.store, first_id)
        if ports.store.read(run_id, 0, 1):
            return Run.resume(role, run_id, take_over=True, on_error=on_error, **where)
        start: StartOptions = {**options, **where, "run_id": run_id}
        if earlier_id:
            return Run.retry(role, earlier_id, on_error=on_error, **start)
        return Run.start(role, brief, on_error=on_error, **start)

    def work(state: Mapping[str, Any], config: RunnableConfig) -> dict[str, Any]:
        with open_run(_read(state, brief_key), config) as run, _attempt(run, on_error):
            if run.status in LIVE:
                agent(run).invoke(_OPENING_WORDS, _agents_config(config))
        return {handoff_key: unstructure(run.handoff)}

    async def awork(state: Mapping[str, Any], config: RunnableConfig) -> dict[str, Any]:
        async with Opening(lambda: open_run(_read(state, brief_key), config)) as run:
            with _attempt(run.sync, on_error):
                if run.status in LIVE:
                    await agent(run.sync).ainvoke(_OPENING_WORDS, _agents_config(config))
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


def _attempt_ids(store: Store, first_id: str) -> tuple[str | None, str]:
    """The ids of the last run of this visit that an error failed, and of the one after it."""
    failed, run_id, number = None, first_id, 1
    while store.get(run_id, _RAISED) and _has_failed(store, run_id):
        number += 1
        failed, run_id = run_id, f"{first_id}-attempt-{number}"
    return failed, run_id


def _has_failed(store: Store, run_id: str) -> bool:
    return any(entry.status == Status.FAILED for entry in store.read(run_id)[-1:])


@contextmanager
def _attempt(run: Run, on_error: OnError) -> Iterator[None]:
    try:
        yield
    except GraphBubbleUp:  # An interrupt travels as an exception, but it is no failure.
        run.detach()
        raise
    except BaseException:
        # A run that the worker or a budget ended has its result, and is not tried again.
        if on_error == "fail" and run.status is Status.RUNNING:
            run.store.put(run.id, _RAISED, b"true")
        raise


def _agents_config(config: RunnableConfig) -> RunnableConfig:
    own = _as_first_subgraph(config).copy()
    # `RunnableLambda` fills in 25 steps, about eight turns, which would replace the agent's limit.
    if own.get("recursion_limit") == DEFAULT_RECURSION_LIMIT:
        del own["recursion_limit"]
    return own


def _as_first_subgraph(config: RunnableConfig) -> RunnableConfig:
    """Have every attempt keep the agent's checkpoints in the same place.

    LangGraph numbers the subgraphs that a node calls. It counts on through retries, but from zero
    when it resumes, so an answer would reach the first attempt's agent, not the one that asked.
    """
    place = config["configurable"]
    if not hasattr(place.get(_SCRATCHPAD), "subgraph_counter"):
        return config
    recounted = replace(place[_SCRATCHPAD], subgraph_counter=count().__next__)
    return {**config, "configurable": {**place, _SCRATCHPAD: recounted}}
