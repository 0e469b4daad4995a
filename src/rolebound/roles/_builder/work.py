"""The Builder's change: left uncommitted, within the symbols named, and no larger than it needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from attrs import frozen

from rolebound import Context, Policy, RunView, Unmet, fact, guard, proof
from rolebound import facts as shared
from rolebound.actions import ExtendScope
from rolebound.facts import Changes, History, Trees, history, snapshot, starting_point
from rolebound.proof import is_test_file, may_change
from rolebound.roles._builder.blast_radius import names_in
from rolebound.roles._builder.churn import churn, moves
from rolebound.roles._builder.symbols import changed_outside
from rolebound.roles._builder.vault import vault_edits
from rolebound.roles._builder.wording import CANNOT_UNDO, NOT_YOURS
from rolebound.text import listing

LARGEST_COMPARED = 16 << 20
_DATA_SUFFIXES = (".cfg", ".ini", ".json", ".md", ".rst", ".sh", ".toml", ".yaml", ".yml")
"""Of the files in which churn can be told, those that a test may compare byte for byte."""


@frozen
class DiffSize:
    files: int = 0
    added: int = 0
    removed: int = 0


@fact(name="changes")
def changes(context: Context) -> Changes:
    """The work tree against the work tree of the start, so an earlier pass is no change."""
    run, start = context.run, context.get(starting_point)
    paths = context.changed_paths(start.tree, context.get(snapshot).tree)
    paths -= run.protected | run.disowned
    own = tuple(sorted(path for path in paths if not run.brief.in_vault(path)))
    return Changes(own, own)


@fact(name="judged_trees")
def judged_trees(context: Context) -> Trees:
    start, paths = context.get(starting_point).tree, context.get(shared.changes).paths
    return Trees(start, context.workspace.overlay(start, context.get(snapshot).tree, paths))


@fact(name="disownable")
def disownable(context: Context) -> tuple[str, ...]:
    """The conductor may touch the vault, or commit it, while the Builder works."""
    committed = (path for commit in context.get(history).commits for path in commit.paths)
    paths = {*shared.disownable.gather(context), *context.get(vault_edits), *committed}
    return tuple(sorted(paths))


@fact(name="_contents")
def contents(context: Context) -> tuple[Mapping[str, bytes], Mapping[str, bytes]]:
    """The changed files, before and after. One that is too large to read counts as binary."""
    workspace, paths = context.workspace, set(context.get(shared.changes).paths)
    trees = context.get(starting_point).tree, context.get(snapshot).tree
    if hasattr(workspace, "sizes"):
        for tree in trees:
            sizes = workspace.sizes(tree, paths)
            paths -= {path for path, size in sizes.items() if size > LARGEST_COMPARED}
    return workspace.read(trees[0], sorted(paths)), workspace.read(trees[1], sorted(paths))


@fact(name="extended_to")
def extended_to(context: Context) -> tuple[tuple[str, str], ...]:
    """Each extension's path, with one of its symbols or with none."""
    permitted = [taken.action for taken in context.run.taken(ExtendScope) if taken.is_permitted]
    return tuple(
        (path, symbol.strip().removesuffix("()"))
        for path, extension in zip(context.get(shared.extensions), permitted, strict=True)
        for symbol in extension.symbol.replace("::", ".").split(",")
    )


def declared_for(context: Context, path: str) -> list[str]:
    """The symbol of each extension that covers a file, or "" where one names none."""
    file = PurePosixPath(path)
    return [symbol for place, symbol in context.get(extended_to) if file.is_relative_to(place)]


@fact(name="stray_symbols")
def stray_symbols(context: Context) -> tuple[str, ...]:
    old, new = context.get(contents)
    stray = []
    for path in context.get(shared.changes).paths:
        allowed = _only_symbols(context, path)
        if allowed and path.endswith(".py") and not is_test_file(path):
            found = changed_outside(old.get(path, b""), new.get(path, b""), allowed)
            stray += [f"{path}:{symbol}" for symbol in found]
    return tuple(stray)


def _only_symbols(context: Context, path: str) -> list[str]:
    """The symbols to which changes in a file are limited. Empty if there is no such limit."""
    brief = context.run.brief
    extensions = declared_for(context, path)
    whole = "" in extensions or (brief.in_plan(path) and path not in brief.symbols)
    return [] if whole else [*brief.symbols.get(path, ()), *extensions]


@fact(name="churned")
def churned(context: Context) -> Mapping[str, str]:
    run = context.run

    def unplanned(files: Mapping[str, bytes]) -> dict[str, bytes]:
        return {p: data for p, data in files.items() if not run.brief.in_plan(p)}

    def layout_may_matter(path: str) -> bool:
        return may_change(run, path) or (is_test_file(path) and path.endswith(_DATA_SUFFIXES))

    old, new = context.get(contents)
    asked = names_in("\n".join([run.brief.plan, run.brief.goal, *run.brief.items]))
    found: dict[str, str] = {
        path: kind
        for path, data in unplanned(old).items()
        if path in new and not layout_may_matter(path)
        if (kind := churn(path, data, new[path], asked))
    }
    gone = unplanned({path: data for path, data in old.items() if path not in new})
    added = unplanned({path: data for path, data in new.items() if path not in old})
    return found | {path: f"moved to {to}" for path, to in moves(gone, added)}


@fact(name="diff_size")
def diff_size(context: Context) -> DiffSize:
    paths, (old, new) = context.get(shared.changes).paths, context.get(contents)
    added = removed = 0
    for path in paths:
        before, after = (
            [] if b"\0" in data else data.splitlines(keepends=True)
            for data in (old.get(path, b""), new.get(path, b""))
        )
        kept = sum(run.size for run in SequenceMatcher(None, before, after).get_matching_blocks())
        added, removed = added + len(after) - kept, removed + len(before) - kept
    return DiffSize(len(paths), added, removed)


@guard(shared.changes, name="something_built")
def something_built(run: RunView, _: object, changed: Changes) -> Iterator[Unmet]:
    # A finding may need no edit, and work that was adopted may be the whole of it.
    adopted = {*run.origin.dirty} - run.protected
    is_enough = changed.paths or run.brief.items or proof.may_change_nothing(run)
    if not is_enough and all(map(run.brief.in_vault, adopted)):
        yield Unmet(
            "Nothing has changed since the run began, so there is nothing to return.",
            "Do the work. If the plan is met already, ask the coordinator for allow_no_change, "
            "or give up as blocked and say so.",
        )


@guard(history, name="nothing_committed")
def nothing_committed(run: RunView, _: object, since: History) -> Iterator[Unmet]:
    """Do not commit: leave your work in the work tree."""
    theirs = run.disowned
    commits = [commit.id[:12] for commit in since.commits if not theirs.issuperset(commit.paths)]
    if commits or since.rewritten:
        yield Unmet(
            f"The Builder does not commit, but HEAD has moved: {listing(commits) or 'rewritten'}.",
            f"If you committed, `{since.undo}` undoes that and keeps every file. If not, ask."
            if since.undo
            else CANNOT_UNDO,
            {"commits": commits},
        )


@guard(stray_symbols, name="symbols_in_scope")
def symbols_in_scope(run: RunView, _: object, stray: tuple[str, ...]) -> Iterator[Unmet]:
    if stray:
        yield Unmet(
            f"Changed, and not among the symbols in scope: {listing(stray)}.",
            "If the work needs it, call extend_scope with the path and the symbol; if not, undo "
            "your own edit. <module> is the code outside any definition.",
            {"symbols": stray},
        )


@guard(churned, name="no_churn")
def no_churn(run: RunView, _: object, found: Mapping[str, str]) -> Iterator[Unmet]:
    """Do not merely reformat or rename in files outside the plan."""
    if found:
        files = listing(f"{path} ({kind})" for path, kind in found.items())
        yield Unmet(
            f"Only reformatting or renaming, in files outside the plan: {files}.",
            f"Undo your own edit; extend_scope does not excuse it. {NOT_YOURS}",
            {"paths": list(found)},
        )


@guard(diff_size, name="diff_within_budget")
def diff_within_budget(run: RunView, _: object, size: DiffSize) -> Iterator[Unmet]:
    cap, lines = run.brief.max_diff_lines, size.added + size.removed
    if cap is not None and lines > cap:
        yield Unmet(
            f"The diff has {lines} lines added and removed, over the budget of {cap}.",
            "Make the change smaller, or give up as blocked and say why it cannot be.",
            {"lines": lines, "budget": cap},
        )


policy = Policy(
    name="uncommitted_work",
    guards_last=[nothing_committed, symbols_in_scope, no_churn, diff_within_budget],
    facts={
        shared.changes: changes,
        shared.judged_trees: judged_trees,
        shared.disownable: disownable,
    },
)
