"""`uv run`, which starts other runners and passes the whole environment on."""

from __future__ import annotations

import re

from rolebound.runners import Request, Runner


def ask(request: Request) -> None:
    """A checkout stops uv from syncing the user's environment, but an isolated one starts empty."""
    runs = re.findall(r"\buv run\b[^\n;&|]*", request.script)
    if runs and all("--isolated" in run.split() for run in runs):
        request.env["UV_NO_SYNC"] = "0"


RUNNER = Runner(name="uv", ask=ask)
