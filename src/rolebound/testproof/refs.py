"""Which branches and tags the results of the checks may depend on."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from hashlib import sha256

from rolebound._codec import to_json
from rolebound._core.guards import fact
from rolebound._work.context import Context
from rolebound.ports import SupportsRefs, supports
from rolebound.testproof.gate.scripts import Scripts

_READS_HISTORY = re.compile(r"(?<![.\w])(git|gitlint|commitlint|cz|HEAD)\b")


@fact(name="refs")
def refs(context: Context) -> Mapping[str, str]:
    """The object that each ref names, with the current branch as "HEAD", if the workspace says."""
    workspace = context.workspace
    return dict(workspace.refs()) if supports(workspace, SupportsRefs) else {}


def refs_digest(context: Context, tree: str, commands: Sequence[str]) -> str:
    """It changes when a ref moves that these commands could have read.

    Any check may read another branch. HEAD moves with every commit, and committing a tree that has
    just passed should cost no second run, so HEAD counts only for checks that speak of history.
    """
    positions = dict(context.get(refs))
    if not positions:
        return ""
    scripts = Scripts(context.workspace, tree, commands)
    recipes = context.workspace.read(tree, scripts.paths).values()
    texts = [*commands, *(data.decode(errors="replace") for data in recipes)]
    if not any(map(_READS_HISTORY.search, texts)):
        positions.pop("HEAD", None)
    return sha256(to_json(sorted(positions.items())).encode()).hexdigest()[:16]
