"""What stands for the workspace and the executor of a run that has no files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn, cast

from rolebound.errors import ExecutorError, WorkspaceError
from rolebound.ports import Change, Executor, Origin, Snapshot, Workspace

NO_ROOT = ""
_NOTHING = Snapshot(tree="", head_tree="")


class _NoWorkspace:
    """It is always free and never changes, which is all that the engine asks of it."""

    root = NO_ROOT

    def locate(self, path: str) -> str:
        return path or "."

    def default_store(self) -> str:
        return "memory:"

    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        return run_id

    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        return Origin(snapshot=_NOTHING)

    def attach(self, run_id: str, origin: Origin) -> None:
        pass

    def release(self, run_id: str) -> None:
        pass

    forget = release

    def snapshot(self) -> Snapshot:
        return _NOTHING

    def diff(self, before: str, after: str) -> Sequence[Change]:
        return ()

    def only_copies(self, run_id: str) -> Sequence[str]:
        return ()

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise WorkspaceError("This run has no workspace.")

    files = read = overlay = save = restore = write = history = commit = checkout = linked = _refuse


class _NoExecutor:
    def environment(self) -> dict[str, str]:
        return {}

    def run(self, *_: Any, **__: Any) -> NoReturn:
        raise ExecutorError("This run has no executor. Give it one with executor=.")


NO_WORKSPACE = cast("Workspace", _NoWorkspace())
NO_EXECUTOR = cast("Executor", _NoExecutor())
