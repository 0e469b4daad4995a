"""Running a workflow's own tools between the steps `begin_call` and `end_call`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from temporalio import workflow
from temporalio.exceptions import FailureError

from rolebound._codec import MalformedError
from rolebound._core.replies import Reply
from rolebound._engine.guards import explain
from rolebound._engine.payloads import (
    as_taken_by,
    read_call_arguments,
    says_it_is_an_error,
    text_of,
)
from rolebound._engine.run import Arguments
from rolebound._work.role import Role
from rolebound.hosts._binding import Toolbox

Functions = Mapping[str, Callable[..., Awaitable[Any]]]


class Caller:
    """`step` takes one step of the run, and `is_open` says whether a request still waits."""

    def __init__(
        self,
        role: Role,
        functions: Functions,
        step: Callable[..., Awaitable[Reply]],
        is_open: Callable[[str], bool],
    ) -> None:
        self.functions, self._step, self._is_open = functions, step, is_open
        self._toolbox = Toolbox(role)
        self._toolbox.require_tools(functions)
        self._unfinished: dict[str, str] = {}
        """The tool of each call, by its id, in the order in which they were asked for."""

    async def call(self, name: str, arguments: Arguments) -> Reply:
        id, earlier = workflow.uuid4().hex, dict(self._unfinished)
        self._unfinished[id] = name
        try:
            # Steps take turns, so one that waited for an earlier call would keep that from ending.
            first = {key for key in earlier if self._toolbox.must_follow(name, earlier[key])}
            await workflow.wait_condition(lambda: first.isdisjoint(self._unfinished))
            return await self._make(id, name, arguments)
        finally:
            del self._unfinished[id]

    async def _make(self, id: str, name: str, arguments: Arguments) -> Reply:
        function = self.functions[name]
        try:
            given, fault = read_call_arguments(arguments, as_taken_by(function)), ""
        except MalformedError as error:
            given, fault = {}, str(error)
        permit = await self._begin(id=id, name=name, arguments=given, fault=fault)
        if fault and permit.ok:  # The run only observes, but there is nothing to run it with.
            await self._step("end_call", id=id, result=fault, outcome="not_run")
            return Reply(False, fault)
        if not permit.ok:
            return permit
        try:
            result = await function(**given)
        except (FailureError, asyncio.CancelledError) as error:
            cause = explain(error.__cause__ or error)
            await self._step("end_call", id=id, result=cause, outcome="raised")
            raise
        outcome = "error" if says_it_is_an_error(result) else "returned"
        await self._step("end_call", id=id, result=text_of(result), outcome=outcome)
        return Reply(True, text_of(result))

    async def _begin(self, **call: Any) -> Reply:
        permit = await self._step("begin_call", **call)
        for reason in permit.unmet:
            if reason.code == "needs_confirmation":
                await self._decided(reason.facts["request"])
                return await self._step("begin_call", **call)
        return permit

    async def _decided(self, request: str) -> None:
        await workflow.wait_condition(lambda: not self._is_open(request))
