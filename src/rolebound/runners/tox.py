"""tox, which starts other runners, and hands them only the variables that it is told to."""

from __future__ import annotations

from rolebound.runners import Request, Runner, _python, reporters


def ask(request: Request) -> None:
    _python.after_import(request, "tox.plugin.manager", reporters.source("tox_hook.py"))
    _python.reach_despite_pipx(request, "tox")
    # tox 3 has no such module, and reads this.
    request.append("TOX_TESTENV_PASSENV", "PYTEST_PLUGINS PYTHONPATH NODE_OPTIONS ROLEBOUND_*")


RUNNER = Runner(
    name="tox",
    command=r"\btox\b",
    ask=ask,
    settings="**/tox.ini **/tox.toml **/toxfile.py",
)
