"""The vault is frozen while the Builder works.

It may be ignored by git, or lie outside the workspace, so it is read from disk and not from a tree.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path

from attrs import evolve, field, frozen

from rolebound import BriefError, Context, Policy, RunView, ToolUse, Unmet, fact, guard, stored_as
from rolebound.files import file_digest, read_limited
from rolebound.ports import Workspace
from rolebound.roles._builder.plan import VAULT_FILES
from rolebound.text import listing

MAX_QA_SIZE = 16 << 20


@frozen
class Vault:
    folder: str
    digests: Mapping[str, str] = field(factory=dict)
    """Of each file, by its name in the folder. Until a run starts, of those that were read."""
    parts: tuple[str, ...] = ()
    """Where it is, as workspace paths."""

    def at_start(self, workspace: Workspace) -> Vault:
        """The vault as a run finds it."""
        self.read_qa()  # Better refused now than when the work is done.
        now = self.digests_now(workspace)
        if stale := [name for name, was in self.digests.items() if now.get(name, "") != was]:
            raise BriefError(
                f"{listing(stale)} in {self.folder} changed after it was read. Read it again."
            )
        parts = (workspace.locate(str(part)) for part in self._parts(workspace))
        return evolve(self, digests=now, parts=tuple(parts))

    def relocated(self, move: Callable[[str], str]) -> Vault:
        # Parts within the workspace are relative, so they have moved with it.
        parts = (move(part) if Path(part).is_absolute() else part for part in self.parts)
        return evolve(self, folder=move(self.folder), parts=tuple(parts))

    def digests_now(self, workspace: Workspace) -> dict[str, str]:
        paths = (path for part in self._parts(workspace) for path in (part, *part.rglob("*")))
        try:
            return {
                path.relative_to(self.folder).as_posix(): file_digest(path)
                for path in paths
                # Editors and file managers leave hidden files in a folder that is merely looked at.
                if path.is_file() and not path.name.startswith(".")
            }
        except OSError as error:
            raise BriefError(f"{error.filename} cannot be read: {error.strerror}.") from error

    def read_qa(self) -> bytes:
        """The content of QA.md, which is empty if there is none yet."""
        path = Path(self.folder, "QA.md")
        try:
            return read_limited(path, MAX_QA_SIZE)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise BriefError(f"{path} cannot be read: {error.strerror}.") from error

    def _parts(self, workspace: Workspace) -> list[Path]:
        folder = Path(self.folder)
        if Path(workspace.root).resolve().is_relative_to(folder):  # The code lives here too.
            return [folder / name for name in VAULT_FILES]
        return [folder]


@stored_as("qa_written")
@frozen
class QaWritten:
    """The library is about to give QA.md this content."""

    digest: str


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


@fact(name="vault_edits")
def vault_edits(context: Context) -> tuple[str, ...]:
    run, locate = context.run, context.workspace.locate
    vault: Vault | None = run.brief.vault
    if vault is None:
        return ()
    then, now = vault.digests, vault.digests_now(context.workspace)
    names = {name for name in {*then, *now} if then.get(name) != now.get(name)}
    if QaWritten(now.get("QA.md", "")) in run.notes(QaWritten):
        names.discard("QA.md")
    excused = set(run.disowned)
    if folder := run.started.handoff_dir:
        excused |= {locate(f"{folder}/{name}") for name in ("summary.md", "handoff.json")}
    return tuple(sorted({locate(f"{vault.folder}/{name}") for name in names} - excused))


@guard(vault_edits, name="vault_frozen")
def vault_frozen(run: RunView, _: object, edited: tuple[str, ...]) -> Iterator[Unmet]:
    """Change nothing in the vault: no plan, checkbox or verdict. finish adds your row to QA.md."""
    if edited:
        yield Unmet(
            f"The vault is frozen, and these changed: {listing(edited)}.",
            "Undo any edit that you made there. If you made none, call ask: the coordinator can "
            "exclude the change.",
            {"paths": edited},
        )


@guard(name="write_spares_the_vault")
def write_spares_the_vault(run: RunView, use: ToolUse) -> Iterator[Unmet]:
    """Never write in the vault."""
    if use.access == "write" and (paths := list(filter(run.brief.in_vault, use.paths))):
        yield Unmet(
            f"The vault is frozen: {listing(paths)}.",
            "Leave it alone. finish adds your row to QA.md.",
            {"paths": paths},
        )


policy = Policy(
    name="vault_writes",
    tool_guards=[write_spares_the_vault],
    echoes={write_spares_the_vault: vault_frozen},
)
"""Stops a write in the vault as it is tried, which `vault_frozen` would refuse only at the end."""
