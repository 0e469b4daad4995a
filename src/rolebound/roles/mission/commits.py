"""The rule that work is committed, under the feature's id, on top of the starting history."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Annotated

from attrs import frozen

from rolebound import (
    Action,
    Context,
    RunView,
    Section,
    Unmet,
    effect,
    fact,
    guard,
    proof,
    stored_as,
)
from rolebound.facts import Changes, History, Snapshot, changes, history, outside_scope, snapshot
from rolebound.ports import Commit as GitCommit
from rolebound.roles.mission.advice import CANNOT_UNDO, NOT_YOURS
from rolebound.text import listing, without_escapes

_STRUCTURED_SUBJECT = re.compile(r"[\w-]+(\([^()\n]*\))?!?: |(fixup|squash|amend)! ")
_ENDS_IN_TRAILERS = re.compile(r"\n(\n([\w-]+|BREAKING CHANGE): .+)+\Z")


@stored_as("commit")
@frozen
class Commit(Action):
    """Commit your changes that are in scope, and nobody else's."""

    message: Annotated[str, "The feature's id is added if it is missing."]


def names_feature(message: str, feature: str) -> bool:
    """As a whole id: F10, F1.2, F1-B and M2.F1 are not F1, but a slug such as F1-price is."""
    no_parent, no_child = r"(?<!\w)(?<!\w\.)(?<![A-Z\d]-)", r"(?!\.?\w|-(?![a-z]{3})\w)"
    return re.search(no_parent + re.escape(feature) + no_child, message) is not None


def with_feature(message: str, feature: str) -> str:
    """The message, naming the feature: in a trailer, if a prefix would spoil the subject's form."""
    if names_feature(message, feature):
        return message
    if not _STRUCTURED_SUBJECT.match(message):
        return f"{feature}: {message}"
    gap = "\n" if _ENDS_IN_TRAILERS.search(message) else "\n\n"
    return f"{message}{gap}Refs: {feature}"


def own_commits(run: RunView, past: History) -> list[GitCommit]:
    """The commits that are to name the feature. A merge of upstream need not, if another does."""
    others = run.disowned
    own = [c for c in past.commits if not (c.paths and others.issuperset(c.paths))]
    return [commit for commit in own if commit.id not in past.merges] or own


@fact(name="committable")
def committable(context: Context) -> tuple[str, ...]:
    uncommitted = context.get(changes).uncommitted
    outside = set(context.get(outside_scope))
    return tuple(path for path in uncommitted if path not in outside)


@guard(changes, committable, name="something_to_commit")
def something_to_commit(
    run: RunView, _: Commit, changed: Changes, paths: tuple[str, ...]
) -> Iterator[Unmet]:
    if paths:
        return
    if changed.uncommitted:
        yield Unmet(
            f"Every uncommitted change is outside the scope: {listing(changed.uncommitted)}.",
            f"If the work needs it, call extend_scope for each first. {NOT_YOURS}",
            {"paths": changed.uncommitted},
        )
    else:
        yield Unmet("You have nothing to commit.", "Do the work, or finish if it is committed.")


def _message(context: Context) -> str:
    message = without_escapes(context.action.message).strip().encode(errors="replace").decode()
    return with_feature(message, context.run.brief.id)


def _commit_was_made(context: Context) -> bool:
    latest = context.get(history).commits[-1:]
    return bool(latest) and not context.get(committable)


@effect(happened=_commit_was_made, name="make_commit")
def make_commit(context: Context) -> str:
    now, paths = context.get(snapshot), context.get(committable)
    only_staged = context.changed_paths(now.head_tree, now.tree).isdisjoint(paths)
    if paths and only_staged and not now.unfinished:
        context.workspace.restore(now.head_tree, paths, unstage=True)
        return f"No commit was needed. Unstaged, as they have no change: {listing(paths)}."
    commit = context.workspace.commit(paths, _message(context))
    text = f"Committed {commit[:12]}: {listing(paths)}."
    if left := sorted(set(context.get(changes).uncommitted).difference(paths)):
        text += f" Left out, as outside the scope: {listing(left)}."
    return text


@guard(changes, name="made_a_change")
def made_a_change(run: RunView, _: object, changed: Changes) -> Iterator[Unmet]:
    if not changed.paths and not proof.may_change_nothing(run):
        yield Unmet(
            "There is no change of yours since the run began, so nothing to hand over.",
            "Do the work and commit it. If none is needed, ask the coordinator for "
            "allow_no_change, or give up as blocked and say why.",
        )


@guard(changes, snapshot, name="work_committed")
def work_committed(run: RunView, _: object, changed: Changes, now: Snapshot) -> Iterator[Unmet]:
    """Commit all your work."""
    if now.unfinished:
        yield Unmet(
            f"A {now.unfinished} is in progress.",
            "If you began it, bring it to its end with git. If not, ask.",
            {"unfinished": now.unfinished},
        )
    elif changed.uncommitted:
        yield Unmet(
            f"Not committed: {listing(changed.uncommitted)}.",
            f"Call commit, after removing any scratch file that you made. {NOT_YOURS}",
            {"paths": changed.uncommitted},
        )


@guard(history, name="history_kept")
def history_kept(run: RunView, _: object, past: History) -> Iterator[Unmet]:
    """Never rewrite the git history that you started from."""
    if past.rewritten:
        start = (run.origin.snapshot.head or "")[:12]
        yield Unmet(
            f"History was rewritten: HEAD does not descend from the starting commit {start}.",
            "If you switched branch, switch back. If you rewrote this one yourself, "
            f"`{past.undo}` goes back and keeps every file; then call commit. Otherwise ask."
            if past.undo
            else CANNOT_UNDO,
            {"start": run.origin.snapshot.head},
        )


@guard(history, name="commit_names_feature")
def commit_names_feature(run: RunView, _: object, past: History) -> Iterator[Unmet]:
    """Name the feature's id in the message of your last commit."""
    feature = run.brief.id
    merges_since = takewhile(lambda commit: commit.id in past.merges, reversed(past.commits))
    if any(names_feature(merge.message, feature) for merge in merges_since):
        return
    for last in own_commits(run, past)[-1:]:
        if not names_feature(last.message, feature):
            yield Unmet(
                f"The last commit, {last.summary}, does not name {feature} as a whole word.",
                f"If it is yours, reword it to name {feature}: `git commit --amend --only -m …`."
                if past.head in (None, last.id)
                else f'Add one that does: `git commit --allow-empty --only -m "{feature}: …"`.',
                {"commit": last.id, "feature": feature},
            )


FINISH_GUARDS = (made_a_change, work_committed, history_kept, commit_names_feature)


def report_commits(context: Context) -> Iterator[Section]:
    run, past = context.run, context.get(history)
    yield Section("Commits", tuple(commit.summary for commit in past.commits))
    risks = [
        f"Commit {commit.summary} does not name {run.brief.id}."
        for commit in own_commits(run, past)
        if not names_feature(commit.message, run.brief.id)
    ]
    if past.rewritten:
        risks.append(f"HEAD does not descend from the starting commit {run.origin.snapshot.head}.")
    yield Section("History", tuple(risks), "risk")
    left = context.get(changes).uncommitted
    yield Section("Uncommitted", tuple(f"{path} is not committed." for path in left), "undone")
