"""Poetry, which starts other runners in an environment that it finds by the project's path."""

from __future__ import annotations

from rolebound.runners import Request, Runner, _python, reporters


def ask(request: Request) -> None:
    _python.after_import(request, "poetry.console.application", reporters.source("poetry_hook.py"))
    _python.reach_despite_pipx(request, "poetry")


RUNNER = Runner(name="poetry", ask=ask)
