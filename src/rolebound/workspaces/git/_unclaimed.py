"""A workspace for a run that only looks."""

from __future__ import annotations

from ._workspace import GitWorkspace


class UnclaimedWorkspace(GitWorkspace):
    """Its run changes no file. So it takes no claim, and can go on beside a live run."""

    def holder(self) -> str | None:
        return None

    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        return run_id
