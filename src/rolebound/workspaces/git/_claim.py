"""One run at a time in a work tree.

The claim is a folder that holds one file, named after the run. Each change is a single rename,
which fails if someone else was first, so there is no lock to go stale.
"""

from __future__ import annotations

import re
from urllib.parse import unquote

from rolebound.errors import WorkspaceError

from ._repository import Repository
from ._system import token


def holder(repository: Repository) -> str | None:
    for name in repository.system.walk(f"{repository.home}/claim", 1):
        return unquote(name, errors="surrogatepass")
    return None


def claim(repository: Repository, run_id: str, replacing: str | None) -> str:
    system, folder = repository.system, f"{repository.home}/claim"
    name = safe_name(run_id)
    for _ in range(100):
        if replacing and system.rename(f"{folder}/{safe_name(replacing)}", f"{folder}/{name}"):
            return run_id
        offer = f"{repository.home}/claim-{token()}"
        system.write({f"{offer}/{name}": b""})
        if system.rename(offer, folder):
            return run_id
        system.remove([offer])
        if current := holder(repository):
            return current
    raise WorkspaceError(f"Cannot claim the work tree: {folder} cannot be replaced.")


def release(repository: Repository, run_id: str) -> None:
    repository.system.remove([f"{repository.home}/claim/{safe_name(run_id)}"])


def safe_name(text: str) -> str:
    """Any text as one part of a file's or a ref's name. Different texts get different names."""
    if not text:
        raise WorkspaceError("A run's id or a label cannot be empty.")
    return re.sub(
        r"[^A-Za-z0-9_.-]|^\.|\.(?=\.|$|lock$)",
        lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogatepass")),
        text,
    )
