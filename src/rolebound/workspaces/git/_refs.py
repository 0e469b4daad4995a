"""The branches and tags that checks can name."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from ._plumbing import line
from ._repository import Repository

# HEAD in a copy stands for the tree being checked, which may be no branch's tip. It is on a
# branch of its own only so that `@{upstream}` has a meaning.
_OWN_BRANCH = "refs/heads/rolebound-checkout"


class Ref(NamedTuple):
    name: str
    id: str
    upstream: str
    is_current: bool


def listed(repository: Repository) -> list[Ref]:
    fields = "--format=%(refname)%00%(objectname)%00%(upstream)%00%(HEAD)"
    rows = line(repository.git("for-each-ref", fields, "refs/heads", "refs/remotes", "refs/tags"))
    found = (row.split("\0") for row in rows.split("\n") if row)
    return [Ref(name, id, upstream, mark == "*") for name, id, upstream, mark in found]


def positions(repository: Repository) -> dict[str, str]:
    """The object that each ref names. The current branch is given as "HEAD"."""
    others = {ref.name: ref.id for ref in listed(repository) if not ref.is_current}
    return others | {"HEAD": repository.head().commit or ""}


def for_a_copy(refs: Sequence[Ref], commit: str) -> tuple[bytes, bytes, bytes]:
    """The packed-refs, HEAD and configuration of a copy. With no remote, it can push nowhere."""
    by_name, head = {ref.name: ref for ref in refs}, commit
    if upstream := next((ref.upstream for ref in refs if ref.is_current), ""):
        by_name[_OWN_BRANCH], head = Ref(_OWN_BRANCH, commit, upstream, True), f"ref: {_OWN_BRANCH}"
    packed = "".join(f"{ref.id} {ref.name}\n" for ref in by_name.values())
    config = "".join(
        f"[branch {_quoted(ref.name.removeprefix('refs/heads/'))}]\n"
        f"remote = .\nmerge = {_quoted(ref.upstream)}\n"
        for ref in by_name.values()
        if ref.upstream
    )
    return os.fsencode(packed), os.fsencode(f"{head}\n"), os.fsencode(config)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', r"\"") + '"'
