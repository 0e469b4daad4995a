"""`mcp`: the worker's tools on standard input and output."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout

from rolebound._engine.run import Run
from rolebound._work.role import Role
from rolebound.cli import pinning, settings
from rolebound.cli.commands import PLACE, RUN_FLAG, Args, Result, UsageError, command
from rolebound.cli.finding import Found, find, places


@command(RUN_FLAG, *PLACE)
def mcp(args: Args) -> Result:
    """Serve the worker's tools to an MCP client, over standard input and output."""
    import asyncio

    try:
        from rolebound.hosts.mcp import following, over_stdio
    except ImportError as error:
        raise UsageError(str(error)) from error
    served = _Served(args)
    if args.run:
        served.run()
    # The transport takes the real stream for itself, and sends stray output to standard error.
    with redirect_stdout(sys.__stdout__):
        asyncio.run(over_stdio(following(served.run, served.role)))
    return Result("")


class _Served:
    """The named run, or whichever is live: a client starts its servers before there is one."""

    def __init__(self, args: Args) -> None:
        self._args = args
        self._last: Found | None = None

    def run(self) -> Run:
        if found := self._current():
            return found.run
        raise UsageError("No run is live here, so these tools are not needed. Go on without them.")

    def role(self) -> Role:
        if found := self._current():
            return found.run.role
        root, defaults = settings.project(self._args.repo)
        return pinning.pin(self._args.role or defaults.role, root)[0]

    def _current(self) -> Found | None:
        args = self._args
        if args.run:
            self._last = self._last or find(args)
            return self._last
        for place in places(args.repo, args.store):
            if holder := place.workspace.holder():
                if self._last is None or self._last.id != holder:
                    self._last = place.live(args.role)
                break
        return self._last
