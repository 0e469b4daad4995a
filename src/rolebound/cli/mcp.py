"""`rolebound mcp`: serve the worker's tools on standard input and output."""

from __future__ import annotations

import asyncio
import sys
from contextlib import redirect_stdout

from rolebound._engine.run import Run
from rolebound._work.role import Role
from rolebound.cli._catalog import StoredRun
from rolebound.cli._command import RUN_FLAG, RUN_OPTIONS, Args, Result, UsageError, command
from rolebound.cli._lookup import catalogs_around, find_run, only_conversation
from rolebound.cli._role_loader import load_current_role
from rolebound.cli._settings import find_settings


@command(RUN_FLAG, *RUN_OPTIONS)
def mcp(args: Args) -> Result:
    """Serve the worker's tools to an MCP client, over standard input and output.

    It follows whichever run is live, so it can be started first. Until then it lists the tools of
    the project's default role: reconnect if you start a run with another. Decisions are neither
    listed nor taken. Cancelling a call stops its check.
    """
    try:
        from rolebound.hosts.mcp import following, over_stdio
    except ImportError as error:
        raise UsageError(str(error)) from error
    served = _ServedRun(args)
    if args.run:
        served.run()
    # The transport takes the real stream for itself, and sends stray output to standard error.
    with redirect_stdout(sys.__stdout__):
        asyncio.run(over_stdio(following(served.run, served.role)))
    return Result("")


class _ServedRun:
    """The named run, or whichever is live: a client starts its servers before there is one."""

    def __init__(self, args: Args) -> None:
        self._args = args
        self._last: StoredRun | None = None

    def run(self) -> Run:
        if found := self._current():
            return found.run
        raise UsageError("No run is live here, so these tools are not needed. Go on without them.")

    def role(self) -> Role:
        if found := self._current():
            return found.run.role
        root, defaults = find_settings(self._args.repo)
        return load_current_role(self._args.role or defaults.worker_role, root)[0]

    def _current(self) -> StoredRun | None:
        args = self._args
        if args.run:
            self._last = self._last or find_run(args)
            return self._last
        catalogs = catalogs_around(args.repo, args.store)
        if conversation := only_conversation(catalogs, args.role):
            self._last = conversation
            return conversation
        for catalog in catalogs:
            if holder := catalog.workspace.holder():
                if self._last is None or self._last.id != holder:
                    self._last = catalog.live(args.role)
                break
        return self._last
