"""A brief put together from flags, a file, the role's own files and the settings."""

from __future__ import annotations

import os
from typing import get_type_hints

import attrs

from rolebound._codec import MalformedError, structure, unstructure
from rolebound._core.tools import schema_of
from rolebound._work.brief import Brief
from rolebound._work.role import Role
from rolebound.cli._command import Args, UsageError, option
from rolebound.cli._input import Table, read_arguments, read_table, without_none
from rolebound.errors import BriefError

BRIEF_OPTIONS = (
    option("brief", nargs="?", metavar="BRIEF", help="a JSON or TOML file; - is standard input"),
    option("--scope", action="append", metavar="PATTERN", help="what may change; repeat it"),
    option("--check", action="append", metavar="COMMAND", help="what must pass; repeat it"),
    option("--set", action="append", metavar="FIELD=VALUE", help="any field of the brief"),
    option(
        "--allow-env",
        action="append",
        metavar="NAME",
        help="a secret-looking variable that the checks need; repeat it",
    ),
)


def given_fields(args: Args, kind: type[Brief]) -> Table:
    """The brief's fields from its file, then from the flags."""
    if args.brief and os.path.isdir(args.brief):
        raise UsageError(f"{args.brief} is a folder. For a role's own files, use --from.")
    filed = read_table(args.brief) if args.brief else {}
    types = {name: _json_type(hint) for name, hint in get_type_hints(kind).items()}
    return (
        {key.replace("-", "_"): value for key, value in filed.items()}
        | read_arguments(args.set or (), types)
        | without_none(scope=args.scope, checks=args.check)
    )


def _json_type(hint: object) -> str:
    try:
        return str(schema_of(hint).get("type"))
    except TypeError:
        return ""


def build_brief(role: Role, upstream: str | None, given: Table, defaults: Table) -> Brief:
    """What was given comes first, then what the role's own files say, then the defaults."""
    try:
        if upstream is None:
            return structure(defaults | given, role.brief)
        try:
            brief = role.read_brief(upstream, **given)
        except BriefError:
            return role.read_brief(upstream, **defaults | given)
        fields = attrs.fields_dict(role.brief)
        unsaid = {
            name: value
            for name, value in defaults.items()
            if name not in given and getattr(brief, name) == fields[name].default
        }
        return structure(unstructure(brief) | unsaid, role.brief)
    except MalformedError as error:
        raise BriefError(
            f"The brief for {role.name} cannot be used: {error} Its fields come from the flags, "
            "the brief's file and the project's settings."
        ) from error
