"""`call`, `decide` and `abort`: the commands that move a run."""

from __future__ import annotations

import getpass
from collections.abc import Callable, Sequence
from contextlib import suppress

from rolebound._codec import unstructure
from rolebound._core.replies import Reply
from rolebound._core.tools import schema_of
from rolebound._engine.run import Run
from rolebound._engine.stand_ins import StandIn
from rolebound._engine.step import EXITS
from rolebound.cli.commands import JSON, PLACE, RUN, RUN_FLAG, Args, Exit, Result, command, option
from rolebound.cli.finding import Found, find
from rolebound.cli.looking import report, standing
from rolebound.cli.reading import Table, read_arguments
from rolebound.cli.terminal import progress
from rolebound.errors import RoleError

_ARGUMENTS = option(
    "arguments",
    nargs="*",
    default=[],
    metavar="NAME=VALUE",
    help="or a JSON object, or - to read one from standard input",
)


@command(
    option("name", metavar="TOOL", help="such as commit, finish, ask or give_up"),
    _ARGUMENTS,
    option("--dry-run", action="store_true", help="say whether it would be allowed"),
    RUN_FLAG,
    *PLACE,
    JSON,
)
def call(args: Args) -> Result:
    """Call one of the worker's tools."""
    name = args.name.replace("-", "_")
    run = _to_move(find(args), name)
    arguments = _read(run, name, args.arguments)
    return _reply(run, lambda: (run.dry_run if args.dry_run else run.call)(name, arguments))


@command(
    option("name", metavar="DECISION", help="such as answer, grant or deny"),
    _ARGUMENTS,
    option("--by", metavar="NAME", help="who decided (default: your login name)"),
    RUN_FLAG,
    *PLACE,
    JSON,
)
def decide(args: Args) -> Result:
    """Make one of the coordinator's decisions."""
    name = args.name.replace("-", "_")
    run = _to_move(find(args), name)
    arguments = _read(run, name, args.arguments)
    if args.by is not None:
        arguments["by"] = args.by
    elif "by" not in arguments:
        with suppress(KeyError, OSError):
            arguments["by"] = getpass.getuser()
    return _reply(run, lambda: run.decide(name, arguments))


@command(
    RUN,
    option("--reason", default="It was aborted from the command line.", help="for the handoff"),
    option("--status", choices=["failed", "blocked"], default="failed"),
    *PLACE,
    JSON,
)
def abort(args: Args) -> Result:
    """End a run now, with a handoff. One that has ended keeps its status, and is closed."""
    found = find(args)
    found.run.abort(args.reason, args.status)
    return report(found)


def _to_move(found: Found, name: str) -> Run:
    """Only giving up can do without the role. For anything else, say why it is missing."""
    if name not in EXITS and isinstance(role := found.run.role, StandIn):
        raise RoleError(role.cause)
    return found.run


def _read(run: Run, name: str, words: Sequence[str]) -> Table:
    kind = run.role.triggers.get(name)
    fields = schema_of(kind)["properties"] if kind else {}
    return read_arguments(words, {key: schema.get("type") for key, schema in fields.items()})


def _reply(run: Run, move: Callable[[], Reply]) -> Result:
    with progress() as line:
        run.subscribe(line)
        reply = move()
    data = unstructure(reply) | standing(run)
    return Result(reply.text, data, Exit.OK if reply.ok else Exit.REFUSED)
