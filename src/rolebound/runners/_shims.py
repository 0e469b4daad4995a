"""Standing in for a program on PATH, for tools that load no reporter.

A shim starts the real program with the same arguments, passes on its output and its exit code, and
leaves records of what it saw. A record is a few files that differ only in their suffix.
"""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Mapping

from rolebound.runners import Request, Response, reporters
from rolebound.runners._formats import uncoloured

Record = Mapping[str, str]
"""The text of each of its files, by suffix."""

# Bash reads this before the check's command. Only there, where the check runs, can it be known
# whether the program is installed, and a file be made executable.
_STARTUP = """\
export BASH_ENV={earlier}
if [ -z "$BASH_ENV" ]; then unset BASH_ENV; elif [ -r "$BASH_ENV" ]; then . "$BASH_ENV"; fi
if type -P {program} >/dev/null && chmod +x {home}/bin/* {home}/helpers/* 2>/dev/null; then
    [ -x {home}/bin/{program} ] && PATH={home}/bin:$PATH
fi
"""


def install(request: Request, program: str, *helpers: str) -> None:
    """Put `reporters/PROGRAM.sh` first on PATH. It finds each helper as `rolebound-HELPER`."""
    if request.names_report:
        return
    request.put(f"{program}/bin/{program}", reporters.source(f"{program}.sh"))
    request.put(f"{program}/shim.sh", reporters.source("shim.sh"))
    for helper in helpers:
        request.put(f"{program}/helpers/rolebound-{helper}", reporters.source(f"{helper}.sh"))
    startup = _STARTUP.format(
        earlier=shlex.quote(request.get("BASH_ENV")),
        home=shlex.quote(f"{request.exchange}/{program}"),
        program=program,
    )
    request.env["BASH_ENV"] = request.put(f"{program}/startup.sh", startup.encode())


def records(response: Response, folder: str) -> Mapping[str, Record]:
    """The records under a folder of the exchange, by their path within it, in order."""
    top = f"{response.exchange}/{folder}/"
    found: dict[str, dict[str, str]] = {}
    for path, data in response.take(f"{top}**/*").items():
        name, _, suffix = path.removeprefix(top).rpartition(".")
        found.setdefault(name, {})[suffix] = uncoloured(data.decode(errors="replace"))
    return found


def status(record: Record) -> int | None:
    """The exit code. None if the program was ended along with its shim."""
    code = record.get("status", "").strip()
    return int(code) if code.isdecimal() else None


def output(record: Record) -> str:
    return record.get("out", "") + record.get("err", "")


def local(response: Response, *parts: str) -> str:
    """A path relative to the workspace's root."""
    whole = posixpath.join(response.folder, *(part.rstrip("\n") for part in parts))
    return posixpath.relpath(whole, response.folder)
