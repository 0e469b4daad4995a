"""The prepared work as it lies in the workspace, and the paths that it must keep to."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from attrs import frozen

from rolebound import Context, RunView, ToolUse, Unmet, fact, guard, stored_as
from rolebound.facts import Changes, snapshot, starting_point
from rolebound.roles.spec.comparison import Results
from rolebound.roles.spec.project import given_files, project_graph
from rolebound.roles.spec.records.graph import File, fingerprints
from rolebound.roles.spec.records.writer import is_stored, store_of
from rolebound.roles.spec.terms import Terms, latest, writer
from rolebound.text import listing

_NOT_YOURS = "If a change is not yours, leave it and call ask: the coordinator can exclude it."
_REOPEN = (
    "Finished steps are closed. Leave it as it was, and call propose_reopening if it must change."
)


@frozen
class Work:
    files: tuple[File, ...]
    """Every file in scope, changed or not."""
    irregular: tuple[str, ...]
    """Paths that cannot be fingerprinted: links, and names that records cannot hold."""
    reopened: tuple[str, ...]
    """Accepted files that are no longer as they were accepted."""


@stored_as("output")
@frozen
class Output:
    """Something that was at a write path, and where its preserved copy is."""

    file: File
    kept: File
    authorised: bool


def write_paths(run: RunView) -> set[str]:
    return {path for terms in run.notes(Terms) for path in terms.write_paths}


@fact(name="not_work")
def not_work(context: Context) -> set[str]:
    """What the coordinator gave, is handing in now, or the commands may write."""
    run, handed_in = context.run, getattr(context.action, "record", "")
    theirs, pinned = given_files(run), context.get(project_graph).files.keys()
    # A file that only an earlier project record reached becomes the worker's once it is edited.
    now = fingerprints(context.workspace.root, theirs.keys() - pinned)
    unedited = {path for path, file in theirs.items() if now.get(path, file) == file}
    return unedited | pinned | write_paths(run) | {context.workspace.locate(handed_in)}


@fact(name="own_changes")
def own_changes(context: Context) -> Changes:
    run, store = context.run, store_of(context.run.brief.project)
    touched = context.changed_paths(context.get(starting_point).tree, context.get(snapshot).tree)
    paths = touched - context.get(not_work) - run.disowned
    own = tuple(sorted(path for path in paths if not is_stored(store, path)))
    return Changes(own, own)


@fact(name="work")
def work(context: Context) -> Work:
    run, root, terms = context.run, context.workspace.root, latest(context.run, Terms)
    store, skipped = store_of(run.brief.project), context.get(not_work)
    paths = {
        path
        for path in context.workspace.files(context.get(snapshot).tree)
        if run.brief.in_scope(path) and not (path in skipped or is_stored(store, path))
    }
    files = fingerprints(root, paths)
    linked = {path for path in terms.write_paths if context.workspace.locate(path) != path}
    return Work(
        files=tuple(files.values()),
        irregular=tuple(sorted((paths - files.keys()) | linked)),
        reopened=_changed_since_acceptance(root, terms),
    )


def _changed_since_acceptance(root: str, terms: Terms) -> tuple[str, ...]:
    accepted = {file for each in terms.accepted for file in each.files}
    intact = {file.path for file in fingerprints(root, terms.closed).values() if file in accepted}
    return tuple(sorted(terms.closed - intact))


def _at_write_paths(context: Context) -> dict[str, File]:
    # What an earlier project record let the commands write may be an input of this one.
    paths = write_paths(context.run) - context.get(project_graph).files.keys()
    return fingerprints(context.workspace.root, paths)


def early_outputs(context: Context) -> list[File]:
    """What is at the write paths, unless a reviewed command wrote it."""
    made = [output.file for output in context.run.notes(Output) if output.authorised]
    if any(len(results.entrants) > 1 for results in context.run.notes(Results, last=1)):
        made += given_files(context.run).values()  # the partner's, which pairing copied in
    return [file for file in _at_write_paths(context).values() if file not in made]


def empty_write_paths(context: Context) -> None:
    """Empty the write paths, so that only what the commands write can be observed there."""
    for file in early_outputs(context):
        context.note(Output(file, writer(context).keep(file), authorised=False))
    for path in _at_write_paths(context):
        os.unlink(os.path.join(context.workspace.root, path))


@guard(own_changes, name="in_scope")
def in_scope(run: RunView, _: object, changed: Changes) -> Iterator[Unmet]:
    """Change only what is in scope, and let execute write the outputs."""
    if outside := unpermitted(run, changed.paths):
        yield Unmet(
            f"Changed outside the permitted paths: {listing(outside)}.",
            f"Undo any edit of your own there. {_NOT_YOURS}",
            {"paths": outside},
        )


@guard(work, name="accepted_work_is_closed")
def accepted_work_is_closed(run: RunView, _: object, prepared: Work) -> Iterator[Unmet]:
    if paths := prepared.reopened:
        yield Unmet(f"Accepted work has changed: {listing(paths)}.", _REOPEN, {"paths": paths})


@guard(work, name="work_is_plain_files")
def work_is_plain_files(run: RunView, _: object, prepared: Work) -> Iterator[Unmet]:
    if paths := prepared.irregular:
        message = f"A symlink, or a name that no record can hold: {listing(paths)}."
        yield Unmet(message, "Use regular files with plain names.", {"paths": paths})


def unpermitted(run: RunView, paths: Iterable[str]) -> list[str]:
    """Those out of scope or, in a reopened step, missing from the amendment's list."""
    listed = next((terms.inventory for terms in run.notes(Terms, last=1)), None)
    return [p for p in paths if not run.brief.in_scope(p) or (listed and p not in listed)]


@guard(name="writes_only_prepared_work")
def writes_only_prepared_work(run: RunView, use: ToolUse) -> Iterator[Unmet]:
    if use.access != "write":
        return
    terms, store = latest(run, Terms), store_of(run.brief.project)
    fixed = given_files(run).keys() | write_paths(run)
    for path in use.paths:
        kept = is_stored(store, path) or path.split("/")[0] in (".git", ".rolebound")
        if path in terms.closed:
            yield Unmet(f"{path} is accepted work.", _REOPEN, {"paths": [path]})
        elif kept or path in fixed or unpermitted(run, [path]):
            message = f"{path} is outside the permitted paths, or is a record, input or output."
            yield Unmet(message, "Write only your own code and configuration.", {"paths": [path]})
