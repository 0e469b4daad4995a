"""What only the person may change: our settings, the hooks, and what is outside the scope."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase

from rolebound import Context, RunView, Unmet, fact, facts, guard, proof
from rolebound.text import listing

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_SETTINGS, _SHARED = "rolebound.toml", "pyproject.toml"


@fact(name="reserved_changes")
def reserved_changes(context: Context) -> tuple[str, ...]:
    brief, trees = context.run.brief, context.get(facts.judged_trees)

    def is_reserved(path: str) -> bool:
        if path == _SHARED and _our_table(context, trees.before) != _our_table(
            context, trees.after
        ):
            return True
        is_ours = any(fnmatchcase(path, name) for name in (_SETTINGS, *brief.hook_files))
        return is_ours or not brief.in_scope(path)

    return tuple(filter(is_reserved, context.get(facts.changes).paths))


def _our_table(context: Context, tree: str) -> object:
    data = context.workspace.read(tree, [_SHARED]).get(_SHARED, b"")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))["tool"]["rolebound"]
    except (ValueError, KeyError, TypeError):
        return None


@guard(reserved_changes, name="reserved_files_unchanged")
def reserved_files_unchanged(run: RunView, _: object, changed: tuple[str, ...]) -> Iterator[Unmet]:
    """Leave rolebound's settings and hooks alone, and whatever is outside the scope."""
    if paths := [path for path in changed if not proof.may_change(run, path)]:
        yield Unmet(
            f"These set the rules that you work under, or are outside the scope: {listing(paths)}.",
            "Put them back as they were. If they must change, ask for permission.",
            {"paths": paths},
        )
