"""`rolebound call`: call one of the worker's tools."""

from __future__ import annotations

from rolebound._codec import unstructure
from rolebound._text import listing, suggest
from rolebound._work.role import Role
from rolebound.cli._command import (
    JSON,
    RUN_FLAG,
    RUN_OPTIONS,
    Args,
    Result,
    UsageError,
    command,
    option,
)
from rolebound.cli._lookup import catalogs_around, find_run
from rolebound.cli._moves import ARGUMENTS, arguments_for, movable_run, report_move
from rolebound.cli._role_loader import load_current_role
from rolebound.cli._settings import find_settings
from rolebound.cli._tool_help import tool_help


@command(
    option("-h", "--help", action="store_true", help="show this, or after TOOL, its arguments"),
    option("name", nargs="?", metavar="TOOL", help="such as commit, finish, ask or give_up"),
    ARGUMENTS,
    option("--dry-run", action="store_true", help="say whether it would be allowed"),
    RUN_FLAG,
    *RUN_OPTIONS,
    JSON,
)
def call(args: Args) -> Result:
    """Call one of the worker's tools."""
    if args.name is None:
        if not args.help:
            args.parser.error("name a TOOL")
        return Result(args.parser.format_help())
    name = args.name.replace("-", "_")
    if args.help:
        return _help(_role(args), name)
    run = movable_run(find_run(args), name)
    arguments = arguments_for(run, name, args.arguments)
    return report_move(run, lambda: (run.dry_run if args.dry_run else run.call)(name, arguments))


def _help(role: Role, name: str) -> Result:
    tools = {tool.name: tool for tool in role.tools()}
    if name not in tools:
        hint = suggest(name, tools) or f" Its tools are: {listing(tools, 30)}."
        raise UsageError(f'The role {role.name} has no tool "{name}".{hint}')
    return Result(tool_help(tools[name]), unstructure(tools[name]))


def _role(args: Args) -> Role:
    """That of the named or live run; or else the one that `start` would use."""
    catalogs = catalogs_around(args.repo, args.store)
    if args.run or any(catalog.workspace.holder() for catalog in catalogs):
        return find_run(args).role
    root, settings = find_settings(args.repo)
    return load_current_role(args.role or settings.worker_role, root)[0]
