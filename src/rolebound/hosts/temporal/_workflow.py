"""The run as a workflow holds it. It does no I/O, and holds only where the run stands."""

from __future__ import annotations

import asyncio
import re
import sys
from collections.abc import Mapping
from datetime import timedelta
from types import TracebackType
from typing import Any, Literal

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError, FailureError, is_cancelled_exception
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from rolebound._codec import structure, unstructure
from rolebound._core.actions import Action
from rolebound._core.budget import Budget
from rolebound._core.guards import Unmet
from rolebound._core.replies import Reply, refusal
from rolebound._core.status import Status
from rolebound._core.tools import Tool
from rolebound._engine.conversations import run_id_of
from rolebound._engine.guards import explain, name_in
from rolebound._engine.payloads import text_of
from rolebound._engine.run import Arguments
from rolebound._text import clip
from rolebound._work.brief import Brief
from rolebound._work.handoff import Handoff
from rolebound._work.host_tools import HostTool
from rolebound._work.role import Role
from rolebound.errors import RunError

from ._calls import Caller, Functions
from ._messages import ACTIVITY, Request, Response
from ._sizes import MAX_PAYLOAD, fits, less_what_is_too_large, paths_alone

_OPTIONS: workflow.ActivityConfig = {
    "start_to_close_timeout": timedelta(hours=6),
    "heartbeat_timeout": timedelta(seconds=30),
    "retry_policy": RetryPolicy(maximum_attempts=10),
    "cancellation_type": workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
}


def workflow_runner(*roles: Role) -> SandboxedWorkflowRunner:
    """Temporal's sandbox, with the library and the modules of these roles passed through.

    Args:
        *roles: The roles that the workflows use.

    Returns:
        The value for a `Worker`'s `workflow_runner=`.
    """
    classes = (
        kind for role in roles for kind in (role.brief, role.handoff, *role.triggers.values())
    )
    modules = {"rolebound", "attr", "attrs", "cattrs", *(kind.__module__ for kind in classes)}
    return SandboxedWorkflowRunner(SandboxRestrictions.default.with_passthrough_modules(*modules))


class WorkflowRun:
    """A run for a workflow to hold in `async with`, which starts it and leaves it ended.

    Decisions arrive as the update `decide`, with a name and its arguments, so a workflow holds one
    run at a time. A role with no workspace has one conversation for each workflow id, as in
    `Conversations`. Leaving the block does not end that, unless the workflow fails or is cancelled.

    The update returns `ok`, `text` and `unmet`. Give it an `id`, so that you can send it again if
    it times out. The workflow does not see a decision that is made straight on the store. The query
    `standing` gives `run_id`, `state` and `status`.

    If the workflow leaves the block, fails or is cancelled, any command is stopped, and the run
    ends blocked if it was waiting or else failed. After an error that is no Temporal failure, it
    stays live as the workflow does. After a termination or a timeout it stays live with its
    provisional handoff, until `rolebound abort` ends it. Only a conversation is carried across
    continue-as-new.

    A step is taken at most once. Each attempt first writes its name in the journal, which shuts out
    an earlier one that was only slow. If that one had given its verdict, the next repeats it. If it
    died in an effect, the next finds out whether that happened, or else refuses as `effect_failed`.
    The defaults are 10 attempts of 6 hours, with a heartbeat timeout of 30 seconds. `BriefError`,
    `RoleError` and `RunError` are not retried. No guard sees Temporal's retries of an activity
    inside one of your `functions`, so give a write one attempt or an idempotency key.

    Each step reads the whole journal, and a worker takes at most 64 at once. Arguments and replies
    are also in Temporal's history, so use a payload codec if they may hold secrets. A step carries
    a limited size of JSON, in which a character outside ASCII takes six bytes or more. `judge_tool`
    then sends only the paths, but a brief that is too large fails the workflow. A reply that is
    too large has its longest texts shortened, and if it still does not fit, the step fails.

    Args:
        role: The role, which the workers must also be given.
        brief: The assignment, as the role's brief or a mapping of its fields.
        repo: The folder to work in, as the workers see it, if the role has a workspace.
        functions: Your own tools by name, as `async def`s of the workflow. `call` runs them under
            the role's rules.
        run_id: The default is made from the workflow's id.
        handoff_dir: Where a worker writes the handoff.
        budget: Limits, in place of the role's.
        observe_only: Record refusals, and enforce none.
        activity_options: Those of `workflow.execute_activity`, for each step.

    Raises:
        RunError: The `Worker` was not given `workflow_runner`, or `repo` is missing.
        RoleError: There are `functions`, and the role names a tool that is not among them.
    """

    def __init__(
        self,
        role: Role,
        brief: Brief | Mapping[str, Any] | None = None,
        *,
        repo: str = "",
        functions: Functions | None = None,
        run_id: str | None = None,
        handoff_dir: str | None = None,
        budget: Budget | None = None,
        observe_only: bool = False,
        activity_options: workflow.ActivityConfig | None = None,
    ) -> None:
        if Reply.__module__ not in sys.modules:  # The sandbox hides it, and its type hints with it.
            raise RunError("Give the Worker workflow_runner=workflow_runner(role).")
        if role.workspace and not repo:
            raise RunError(f"The role {role.name} works on files. Say where, with repo=.")
        if role.workspace is None and not isinstance(brief, Brief):
            brief = {"id": workflow.info().workflow_id, **(brief or {})}
        self.role, self.id = role, run_id or _run_id(role)
        self._caller = Caller(role, functions, self._step, self._is_open) if functions else None
        self._repo, self._options = repo, _OPTIONS | (activity_options or {})
        self._start = {
            "brief": unstructure(brief),
            "handoff_dir": handoff_dir,
            "budget": unstructure(budget),
            "observe_only": observe_only,
        }
        self._latest = Response({}, role.states[0].name, Status.RUNNING.value, None)
        self._turn = asyncio.Lock()

    @property
    def state(self) -> str:
        """The state after the latest step."""
        return self._latest.state

    @property
    def status(self) -> Status:
        """The status after the latest step."""
        return Status(self._latest.status)

    @property
    def handoff(self) -> Handoff | None:
        """The final handoff. None until the run has ended."""
        data = self._latest.handoff
        return None if data is None else structure(data, self.role.handoff)

    def tools(self) -> tuple[Tool, ...]:
        """List the worker's tools.

        Returns:
            The name, description and schema of each.
        """
        return self.role.tools()

    async def briefing(self) -> str:
        """Brief the worker, as `Run.briefing` does.

        Returns:
            Text for the model.
        """
        return (await self._step("briefing")).text

    async def call(self, action: str | Action, arguments: Arguments = None) -> Reply:
        """Call one of the worker's tools, as `Run.call` does, or one of your `functions`.

        A function that needs confirmation waits here for the decision. What it raises is raised
        here, and leaves its call unanswered.

        Args:
            action: The tool's name, or an action.
            arguments: With a name, a mapping or JSON text.

        Returns:
            The reply, which may be a refusal. If a function ran, its `text` is the result.
        """
        if self._caller and isinstance(action, str) and action in self._caller.functions:
            return await self._caller.call(action, arguments)
        given = unstructure(action) if isinstance(action, Action) else arguments
        return await self._step("call", name=name_in(action), arguments=given)

    async def hear(self, message: object) -> None:
        """Tell the run what the user has said, as `Run.hear` does.

        Args:
            message: Text, or content blocks.
        """
        await self._step("hear", text=text_of(message))

    async def judge_tool(
        self, name: str, arguments: Arguments = None, tool: HostTool | None = None
    ) -> Reply:
        """Ask whether the worker may use one of the host's tools, as `Run.judge_tool` does.

        Args:
            name: The tool's name.
            arguments: A mapping, or JSON text.
            tool: What it does, from `reads`, `writes` or `executes`.

        Returns:
            A reply that is `ok` if the host may go ahead.
        """
        if not fits(arguments):
            arguments = paths_alone(name, arguments, tool)
        if not fits(arguments):  # The run would see no path, and find nothing to refuse.
            unmet = Unmet("Its paths are too long to be judged.", code="bad_arguments")
            return refusal(name, [unmet])
        return await self._step(
            "judge_tool", name=name, arguments=arguments, tool=unstructure(tool)
        )

    async def try_stop(self) -> Reply:
        """Say that the worker has stopped talking, as `Run.try_stop` does.

        Returns:
            A reply that is `ok` if it may stop. If not, give its `text` to the model.
        """
        return await self._step("try_stop")

    async def abort(self, reason: str, status: Literal["blocked", "failed"] = "failed") -> None:
        """End the run now, with a handoff.

        Args:
            reason: Why, for the handoff.
            status: How the run ends.
        """
        await self._step("abort", reason=clip(reason, 10_000), status=status)

    async def workers_turn(self) -> bool:
        """Wait until no decision is awaited.

        Returns:
            True if the worker can go on, and False once the run has ended.
        """
        await workflow.wait_condition(lambda: self.status is not Status.WAITING)
        return self.status is Status.RUNNING

    async def __aenter__(self) -> WorkflowRun:
        if not fits(self._start):
            message = f"The brief is over the {MAX_PAYLOAD:,} bytes that a step can carry."
            raise ApplicationError(message, type="BriefError", non_retryable=True)
        workflow.set_update_handler("decide", self._decide)
        workflow.set_query_handler("standing", self._standing)
        try:
            await self._step("start", **self._start)
        except asyncio.CancelledError as error:
            try:
                await self._end(error)
            except FailureError:
                workflow.logger.info("Run %s was cancelled before it started.", self.id)
            raise
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        # Any other exception only suspends a workflow, until its code is mended.
        if error is None or isinstance(error, asyncio.CancelledError | FailureError):
            await self._end(error)

    async def _end(self, error: BaseException | None) -> None:
        if error is None:
            reason = "The workflow ended before the run did."
        elif is_cancelled_exception(error):
            reason = "The workflow was cancelled."
        else:
            reason = f"The workflow failed: {explain(error.__cause__ or error)}"
        goes_on = error is None and self.role.workspace is None
        if self._latest.handoff is None and not goes_on:
            await self.abort(reason, "blocked" if self.status is Status.WAITING else "failed")
        async with self._turn:  # Decisions that are queued get their answers first.
            workflow.set_update_handler("decide", None)

    async def _decide(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        reply = await self._step("decide", name=name, arguments=arguments)
        return dict(unstructure(reply))

    def _is_open(self, request: str) -> bool:
        return request in self._latest.requests

    def _standing(self) -> dict[str, str]:
        return {"run_id": self.id, "state": self.state, "status": self.status.value}

    async def _step(self, method: str, **arguments: Any) -> Reply:
        request = less_what_is_too_large(
            Request(self.role.name, self.id, self._repo, method, arguments)
        )
        async with self._turn:
            step = workflow.start_activity(ACTIVITY, request, result_type=Response, **self._options)
            try:
                # Awaited directly, a step that ends before it hears would swallow a cancellation.
                await workflow.wait([step])
            except asyncio.CancelledError:
                step.cancel()
                await asyncio.gather(step, return_exceptions=True)
                raise
            self._latest = response = step.result()
        return structure(response.reply, Reply)


def _run_id(role: Role) -> str:
    workflow_id = workflow.info().workflow_id
    if role.workspace is None:
        return run_id_of(role, workflow_id)
    stem = re.sub(r"[^A-Za-z0-9]+", "-", workflow_id)[:60].strip("-") or "run"
    return f"{stem}-{workflow.uuid4().hex[:8]}"
