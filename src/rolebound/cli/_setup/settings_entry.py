"""What `init` puts in a project's settings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from attrs import field, frozen

from rolebound.cli._settings import PYPROJECT
from rolebound.cli._setup.documents import TOML, Document, Place
from rolebound.cli._setup.edits import read_document
from rolebound.cli._setup.entries import File


@frozen
class AssistantSettings:
    """The role, unless the project has chosen one, and the checks."""

    path: str
    checks: Sequence[str] | None = None
    """None leaves them as they are."""
    owns_role: bool = field(default=False, kw_only=True)
    """Whether the role is `init`'s to remove."""

    @property
    def file(self) -> File:
        return File(self.path, TOML)

    def add(self, document: Document, program: str) -> None:
        if document.get(self._place("role")) is None:
            document.set(self._place("role"), "assistant")
        if self.checks is not None:
            # One that stays keeps its time limit and its report.
            present = document.get(self._place("checks"))
            tables = (
                [c for c in present if isinstance(c, dict)] if isinstance(present, list) else []
            )
            detailed = {table.get("command"): table for table in tables}
            document.set(self._place("checks"), [detailed.get(c, c) for c in self.checks])

    def remove(self, document: Document) -> None:
        """The checks go only with the whole edit. Once the file has changed, they stay."""
        if self.owns_role and document.get(self._place("role")) == "assistant":
            document.delete(self._place("role"))

    def programs(self, document: Document) -> list[str]:
        return []

    def has_role(self, root: Path) -> bool:
        return read_document(root, self.file).get(self._place("role")) is not None

    def _place(self, key: str) -> Place:
        return ("tool", "rolebound", key) if self.path == PYPROJECT else (key,)
