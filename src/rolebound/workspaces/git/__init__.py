"""A workspace on a real git repository.

Theory of operation
-------------------

The worker can change anything in the repository, git's configuration included, and people may be
working there too. So the workspace trusts only what it read at the start, and saves before it
overwrites.

**Beginning.** A run claims the work tree (`_claim`). `begin` reads the ignore rules, attributes and
line-ending settings (`_rules`), the ignored files (`_ignored`) and which branches are upstream
(`_upstream`). These go into `Origin.pinned`, which is journalled, so any process can attach to the
run later (`_attached_run`).

**Snapshots.** A snapshot is a git tree of the files as they are (`_scanner`). It is made through a
git folder and an index of our own (`_private_git`), which share the repository's objects and obey
only the starting rules. So a new ignore rule hides nothing, no hook runs, and the user's index is
not touched. In a large work tree, the first snapshot reads only the files that the user's index
cannot vouch for (`_first_index`). From then on, comparing work is comparing trees, and what git has
said of those is remembered (`_objects`).

**Saved work.** To save a tree is to commit it under `refs/rolebound/<run>/` (`_saved_work`), with
the permissions that git does not keep (`_modes`). A restore first saves whatever it would replace.

**History.** `commit` runs the real `git commit`, hooks and all (`_commits`). `_lineage` tells the
worker's commits from upstream's, and merges upstream's into the baseline (`_merge`).

**Scratch checkouts.** Checks run in a copy of one tree, outside the work tree (`_checkout`,
`_copy`). Dependency folders are linked in, and other ignored files are copied (`_copy_plan`).
Large copies are removed in the background when the run ends (`_scratch`).

Beneath all of these, `_repository` runs git, and reaches files only through a `System`: this
computer (`_system`), or one behind an executor (`_remote_system`). Paths are relative to the top of
the work tree everywhere but in `_workspace` and `_checkout`, which convert workspace paths.
"""

from ._workspace import GitWorkspace

__all__ = ["GitWorkspace"]
