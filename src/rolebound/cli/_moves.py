"""What `call` and `decide` share: the run to move, its arguments, and the reply."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rolebound._codec import unstructure
from rolebound._core.replies import Reply
from rolebound._core.tools import schema_of
from rolebound._engine.run import Run
from rolebound._engine.stand_ins import StandIn
from rolebound._engine.step import EXITS
from rolebound.cli._catalog import StoredRun
from rolebound.cli._command import Exit, Result, option
from rolebound.cli._input import Table, read_arguments
from rolebound.cli._status_report import summary
from rolebound.cli._terminal import progress
from rolebound.errors import RoleError

ARGUMENTS = option(
    "arguments",
    nargs="*",
    default=[],
    metavar="NAME=VALUE",
    help="or a JSON object, or - to read one from standard input",
)


def movable_run(found: StoredRun, name: str) -> Run:
    """Only giving up can do without the role. For anything else, say why it is missing."""
    if name not in EXITS and isinstance(role := found.run.role, StandIn):
        raise RoleError(role.cause)
    return found.run


def arguments_for(run: Run, name: str, words: Sequence[str]) -> Table:
    kind = run.role.triggers.get(name)
    fields = schema_of(kind)["properties"] if kind else {}
    return read_arguments(words, {key: schema.get("type") for key, schema in fields.items()})


def report_move(run: Run, move: Callable[[], Reply]) -> Result:
    with progress() as line:
        run.subscribe(line)
        reply = move()
    data = unstructure(reply) | summary(run)
    return Result(reply.text, data, Exit.OK if reply.ok else Exit.REFUSED)
