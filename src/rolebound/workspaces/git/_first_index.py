"""A run's first index, made from the user's so that a large work tree need not be read.

Git's index says of each file that, with this size, these times and this inode, it had that content.
An entry is believed only if nothing casts doubt on it. Any other loses its stat data, so that the
scanner reads the file as it would with no index at all. This is done once, before the worker has
had a chance to touch the index.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ._entries import Entry
from ._plumbing import SET_ENTRIES
from ._private_git import PrivateGit
from ._system import SECOND, Stat

# A row of `ls-files --debug`. It yields a size only for an entry that has no flag, such as
# assume-unchanged or skip-worktree, and whose file was not changed after its mtime: git's own
# care with a file that changes twice in a second goes by the mtime.
_ROW = re.compile(
    rb"\0  ctime: (\d+):\d+\n(?:  mtime: \1:\d+\n.*\n.*\n  size: (\d+)\tflags: 0\n)?",
)


def adopt(private_git: PrivateGit, index: str, original: Stat) -> None:
    """Turn a copy of the user's index into one of the starting tree.

    Raises:
        WorkspaceError: Git cannot read it here, as when it is split, or lacks a blob.
        ValueError: Git lists it in a form that we do not know.
    """
    repository, base = private_git.repository, private_git.rules.base
    if repository.objects.staged(base, index=index):
        private_git.run("read-tree", "--reset", base, index=index)
    if doubted := dict(_doubted(private_git, index, written=original.mtime // SECOND)):
        private_git.run(*SET_ENTRIES, stdin=repository.objects.index_info(doubted), index=index)


def _doubted(private_git: PrivateGit, index: str, written: int) -> Iterator[tuple[str, Entry]]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        tree = pool.submit(
            private_git.repository.objects.entries_with_sizes, private_git.rules.base
        )
        rows = _ROW.findall(private_git.run("ls-files", "-z", "--debug", index=index))
        listing = tree.result()
    for (path, blob_size), (changed, size) in zip(listing.sizes(), rows, strict=True):
        # A file from the second in which the index was written may have changed again in it. One
        # that is not the size of its blob went through a filter or had its line endings changed,
        # by rules that may be gone.
        if int(changed) >= written or size.decode() != blob_size:
            yield path, listing[path]
