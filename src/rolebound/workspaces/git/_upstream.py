"""Which branches are a run's upstream, and which of their commits are other people's."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from rolebound.ports import Snapshot

from ._objects import IDENTITY
from ._plumbing import line
from ._repository import Repository

_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"
_USUAL_DEFAULTS = ("main", "master", "trunk")
_MAKES_A_COMMIT = re.compile(
    r"(commit|cherry-pick|revert|am)\b[^:]*: (?!fast-forward$)"
    r"|(rebase|pull)\b.*? \((pick|reword|edit|squash|fixup|continue|merge)\): "
    r"|(merge|pull)\b.*: Merge made by"
)
_RESETS = re.compile(r"reset: |branch: |$")  # `git update-ref` gives no reason.


class Upstream(NamedTuple):
    """What is fixed when a run starts."""

    remote: list[str]
    """Remote-tracking refs, whose commits are other people's whoever wrote them."""
    by_author: list[str]
    """Refs that the worker commits or pushes to in passing, where only another author counts."""
    tips: dict[str, str]
    """Where those refs stood."""
    authors: list[str]
    """The email addresses that commits made here get."""
    head: str | None

    def dumps(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def loads(cls, text: str) -> Upstream:
        return cls(**json.loads(text))


class _Ref(NamedTuple):
    commit: str
    tracks: str
    remote: str
    points_to: str


class _ReflogEntry(NamedTuple):
    commit: str
    action: str


def find_upstream(repository: Repository, branch: str, head: str | None) -> Upstream:
    """The branch that this one tracks, and the default branch, here and on the remote."""
    fields = "%(refname) %(objectname) %(upstream) %(upstream:remotename) %(symref)"
    rows = line(repository.git("for-each-ref", f"--format={fields}", _LOCAL, _REMOTE))
    refs = {ref: _Ref(*rest) for ref, *rest in (row.split(" ") for row in rows.split("\n") if row)}
    own = refs.get(_LOCAL + branch, _Ref("", "", "", ""))
    defaults = _default_branches(repository, refs, {own.remote, "origin", "upstream"} - {"", "."})
    chosen = {*defaults, own.tracks} - {"", _LOCAL + branch}
    own_pushed = {f"{_REMOTE}{own.remote}/{branch}"} - defaults
    remote = {ref for ref in chosen if ref.startswith(_REMOTE)} - own_pushed
    return Upstream(
        remote=sorted(remote),
        by_author=sorted(chosen - remote),
        tips={ref: refs[ref].commit for ref in sorted(chosen) if ref in refs},
        authors=_own_addresses(repository),
        head=head,
    )


def _default_branches(
    repository: Repository, refs: Mapping[str, _Ref], remotes: Iterable[str]
) -> set[str]:
    configured = line(repository.git("config", "init.defaultBranch", allow=1))
    usual = [configured, *_USUAL_DEFAULTS]
    found, names = set(), []
    for prefix in (f"{_REMOTE}{remote}/" for remote in sorted(remotes)):
        if default := _remote_default(refs, prefix, usual):
            found.add(default)
            names.append(default.removeprefix(prefix))
    if local := next((_LOCAL + n for n in names or usual if _LOCAL + n in refs), ""):
        found |= {local, refs[local].tracks}
    return found - {""}


def _remote_default(refs: Mapping[str, _Ref], prefix: str, usual: Iterable[str]) -> str:
    """The ref that a remote's HEAD names, or else the first usual one that it has."""
    if (head := refs.get(f"{prefix}HEAD")) and head.points_to:
        return head.points_to
    return next((prefix + name for name in usual if prefix + name in refs), "")


def _own_addresses(repository: Repository) -> list[str]:
    ident = line(repository.git("var", "GIT_AUTHOR_IDENT", allow=128))  # There may be none.
    return [IDENTITY["email"], *re.findall(r"<(.*)>", ident.lower())]


def other_peoples(
    repository: Repository, upstream: Upstream, start: Snapshot, authors: Mapping[str, str]
) -> set[str]:
    """Those of these commits, each given with its author's address, that came from upstream."""
    reachable = partial(_reachable, repository, start.head)

    def on(ref: str) -> set[str]:
        return authors.keys() & reachable([ref, upstream.tips.get(ref)])

    on_remote = set[str]().union(*map(on, upstream.remote))
    elsewhere: set[str] = set()
    for ref in upstream.by_author:
        if commits := on(ref):
            elsewhere |= commits - _from_side_branches(repository, upstream, start, ref)
    if not on_remote and not elsewhere:
        return set()
    by_others = {c for c in on_remote | elsewhere if authors[c].lower() not in upstream.authors}
    # A retry starts from an earlier head, and what lies between may be the earlier attempt's.
    older_than_the_run = reachable(upstream.tips.values()) - reachable([upstream.head])
    own = made_here(repository)
    if own is None:  # The worker's own pushes cannot be told from anyone else's.
        return by_others | (on_remote & older_than_the_run)
    return (on_remote | by_others) - (own - older_than_the_run)


def _from_side_branches(
    repository: Repository, upstream: Upstream, start: Snapshot, ref: str
) -> set[str]:
    """The commits that do not become upstream's by reaching this local branch during the run.

    Anyone can point a local branch anywhere. So a commit stays a side branch's if a reset brought
    it, or if another remote branch holds it, unless it was made on this very branch.
    """
    if not ref.startswith(_LOCAL):
        return set()
    reachable = partial(_reachable, repository, start.head)
    tip = upstream.tips.get(ref)
    suspects = reachable(_remote_side_branches(repository, upstream, start.branch))
    made_on_it, previous = set(), tip
    during_the_run = takewhile(lambda entry: entry.commit != tip, _reflog(repository, ref))
    for commit, action in reversed(list(during_the_run)):
        if _MAKES_A_COMMIT.match(action):
            made_on_it.add(commit)
        elif _RESETS.match(action):
            suspects |= reachable([commit]) - reachable([previous])
        previous = commit
    return suspects - made_on_it - reachable([tip])


def _remote_side_branches(
    repository: Repository, upstream: Upstream, branch: str | None
) -> list[str]:
    """The remote-tracking refs that are neither upstream nor a copy of the run's own branch."""
    refs = line(repository.git("for-each-ref", "--format=%(refname)", _REMOTE)).split()
    upstreams = {*upstream.remote, *upstream.by_author}
    return [
        ref
        for ref in refs
        if ref not in upstreams and ref.removeprefix(_REMOTE).partition("/")[2] != branch
    ]


def _reachable(repository: Repository, since: str | None, tips: Iterable[str | None]) -> set[str]:
    """The commits that these tips hold and `since` lacks."""
    if not (revisions := [tip for tip in tips if tip]):
        return set()
    revisions += [f"^{since}"] if since else []
    stdin = os.fsencode("".join(f"{revision}\n" for revision in revisions))
    return set(line(repository.git("rev-list", "--ignore-missing", "--stdin", stdin=stdin)).split())


def made_here(repository: Repository) -> set[str] | None:
    """The commits that were made in this work tree, going by its reflog. None if it has none."""
    if not (entries := _reflog(repository, "HEAD")):
        return None
    return {commit for commit, action in entries if _MAKES_A_COMMIT.match(action)}


def _reflog(repository: Repository, ref: str) -> list[_ReflogEntry]:
    """Newest first."""
    args = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs", "--ignore-missing", ref)
    rows = line(repository.git("log", *args, "--")).split("\n")
    entries = (row.partition(" ") for row in rows if row)
    return [_ReflogEntry(commit, action) for commit, _, action in entries]
