"""Virtual environments and tagged caches, which are nobody's work while they are untracked."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ._repository import Repository

ENVIRONMENT, CACHE = "virtual environment", "tagged cache"


CACHE_TAG = "CACHEDIR.TAG"
# For each file that marks its folder: what the folder is, and what a real marker says.
_MARKERS = {
    CACHE_TAG: (CACHE, r"\ASignature: 8a477f597d28d172789f06886806bc55"),
    "pyvenv.cfg": (ENVIRONMENT, r"(?m)^home\s*="),
}
_CONDA = "conda-meta"
_LARGEST_MARKER = 1 << 16


def is_marker(path: str) -> bool:
    """Whether the file may be one that marks a folder as a tool's."""
    parts = path.split("/")
    return parts[-1] in _MARKERS or _CONDA in parts


def marked_folders(repository: Repository, folders: Iterable[str]) -> dict[str, str]:
    """Those that say that they are a virtual environment or a cache, each with which."""
    system, top = repository.system, repository.top
    found = system.stat(top, [f"{f}/{name}" for f in folders for name in (*_MARKERS, _CONDA)])
    marked = {}
    # In this order an environment's marker comes last, since it may carry a cache's tag too.
    for path, entry in sorted(found.items()):
        folder, _, name = path.rpartition("/")
        if name == _CONDA:
            if entry.is_folder:
                marked[folder] = ENVIRONMENT
        elif entry.is_file and entry.size <= _LARGEST_MARKER:
            kind, signature = _MARKERS[name]
            if re.search(signature, os.fsdecode(system.read(f"{top}/{path}") or b"")):
                marked[folder] = kind
    return marked
