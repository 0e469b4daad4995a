"""The activity that takes a step, where the repository and the store are. It keeps no state."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from threading import Event as Flag
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError

from rolebound._codec import structure, unstructure
from rolebound._core.budget import Budget
from rolebound._core.events import Event
from rolebound._core.observers import Progress
from rolebound._core.replies import Reply
from rolebound._engine.async_run import off_loop
from rolebound._engine.connect import PortOptions, connect
from rolebound._engine.guards import explain
from rolebound._engine.payloads import refusing
from rolebound._engine.resume import resume_run
from rolebound._engine.run import Run
from rolebound._text import clip
from rolebound._work.host_tools import HostTool
from rolebound._work.role import Role
from rolebound.errors import BriefError, RoleboundError, RoleError, RunError
from rolebound.ports import Executor, Store, Workspace

from ._messages import ACTIVITY, Request, Response
from ._once import once
from ._sizes import shortened, with_stand_ins

_BEAT = 0.5  # Seconds. The SDK sends on only as many as the heartbeat timeout needs.


def activities(
    *roles: Role,
    store: Store,
    workspace: Callable[[str], Workspace] | None = None,
    executor: Executor | None = None,
    deps: Any = None,
) -> list[Callable[..., Any]]:
    """Make the activities with which a Temporal `Worker` takes steps in runs.

    Each step opens `repo` anew, and a fresh clone will not do, since uncommitted and saved work is
    in the repository. There are three ways to reach it:

    - Put it on a volume that every worker mounts at one path, with working file locks.
    - Keep it in a container, and pass `executor` and `workspace=lambda repo: GitWorkspace(repo,
      executor)`.
    - Keep it on one machine, and name that machine's task queue in `activity_options`. If the
      machine is lost, the run waits for its disk.

    The handoff folder, a Builder's vault and a spec worker's folder are read and written by the
    worker that takes the step, so they need the first or the last.

    Args:
        *roles: The roles that this worker knows.
        store: The store that every worker shares.
        workspace: Turns a run's `repo` into a new `Workspace`. Without it, `repo` is a path on
            whichever worker takes the step.
        executor: What runs the checks. The default is as for `Run.start`.
        deps: What facts and effects find as `context.deps`.

    Returns:
        The value for `activities=`.
    """

    @activity.defn(name=ACTIVITY)
    async def step(request: Request) -> Response:
        def work() -> Response:
            ports: PortOptions = {"store": store, "executor": executor, "deps": deps}
            role = _role(roles, request.role)
            if workspace and role.workspace:
                ports["workspace"] = workspace(request.repo)
            else:
                ports["repo"] = request.repo
            return attempt.take(role, request, ports)

        attempt = _Attempt()
        try:
            return shortened(await attempt.with_heartbeats(work))
        except RoleboundError as error:
            final = isinstance(error, BriefError | RoleError | RunError)
            kind = type(error).__name__
            raise ApplicationError(explain(error), type=kind, non_retryable=final) from None

    return [step]


class _Attempt:
    def __init__(self) -> None:
        info = activity.info()
        self._step, self._number = f"{info.workflow_run_id}-{info.activity_id}", info.attempt
        self._cancel, self._doing = Flag(), ""

    async def with_heartbeats(self, work: Callable[[], Response]) -> Response:
        task = asyncio.ensure_future(off_loop(work))
        try:
            while not (await asyncio.wait([task], timeout=_BEAT))[0]:
                activity.heartbeat(self._doing)
        except asyncio.CancelledError:
            self._cancel.set()
            await asyncio.gather(task, return_exceptions=True)  # So that no command runs on.
            raise
        return task.result()

    def take(self, role: Role, request: Request, options: PortOptions) -> Response:
        ports = connect(role, options)
        if request.method == "start":
            # A conversation goes on in each later execution of its workflow.
            must_be_new = self._number == 1 and role.workspace is not None
            if must_be_new or not ports.store.read(request.run_id, 0, 1):
                _start(role, request, ports.workspace, options)
        engine = resume_run(role, request.run_id, ports)
        run, reply = Run(engine, owned=False), Reply(True, "")
        run.subscribe(self._hear)
        if request.method != "start":
            take = partial(self._do, run, request)
            reply = once(engine, self._step, self._number, _journalled(request), take, self._cancel)
        view, requests = engine.view, [each.id for each in run.requests if each.id]
        handoff = None if view.handoff is None else dict(view.handoff)
        return Response(unstructure(reply), view.state, view.status.value, handoff, requests)

    def _do(self, run: Run, request: Request) -> Reply:
        given = with_stand_ins(request)
        match request.method:
            case "call":
                return run.call(given["name"], given["arguments"], cancel=self._cancel)
            case "decide":
                return run.decide(given["name"], given["arguments"], cancel=self._cancel)
            case "judge_tool":
                tool = given["tool"] and structure(given["tool"], HostTool)
                return run.judge_tool(given["name"], given["arguments"], tool)
            case "begin_call":
                return _begin_call(run, **given)
            case "end_call":
                run.end_call(given["id"], given["result"], given["outcome"])
            case "hear":
                run.hear(given["text"], id=self._step)
            case "briefing":
                return Reply(True, run.briefing())
            case "try_stop":
                return run.try_stop()
            case "abort":
                run.abort(given["reason"], given["status"])
            case other:
                raise RunError(f"This worker knows no step {other!r}. Upgrade its rolebound.")
        return Reply(True, "")

    def _hear(self, news: Event | Progress) -> None:
        if isinstance(news, Progress):
            self._doing = news.text


def _begin_call(run: Run, id: str, name: str, arguments: Any, fault: str) -> Reply:
    validate = refusing(fault) if fault else None
    permit = run.begin_call(name, arguments, id=id, validate=validate, detached=True)
    return Reply(permit.ok, permit.text, permit.unmet)


def _journalled(request: Request) -> str:
    """The name under which the journal holds a step's verdict."""
    name = clip(with_stand_ins(request).get("name", ""), 80)
    return {"try_stop": "Stopping", "begin_call": f"call:{name}"}.get(request.method, name)


def _start(role: Role, request: Request, workspace: Workspace, options: PortOptions) -> None:
    given = request.arguments
    Run.start(
        role,
        given["brief"],
        run_id=request.run_id,
        workspace=workspace,
        store=options["store"],
        executor=options["executor"],
        handoff_dir=given["handoff_dir"],
        budget=given["budget"] and structure(given["budget"], Budget),
        observe_only=given["observe_only"],
    ).detach()  # The workflow ends it, and no process is its owner.


def _role(roles: Iterable[Role], name: str) -> Role:
    for role in roles:
        if role.name == name:
            return role
    raise RoleError(f"This worker was not given the role {name}. Pass it to activities().")
