"""The writer of a worker's own records, and the places where they go."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import asdict, frozen

from rolebound import WorkspaceError
from rolebound.files import write_atomically
from rolebound.ports import Workspace
from rolebound.roles.spec.records.graph import Actor, File, fingerprint, fingerprints
from rolebound.roles.spec.records.kinds import KINDS, examine
from rolebound.roles.spec.records.strict_json import dump, parse


def store_of(project: str) -> str:
    """The prefix of the folders `records/` and `artifacts/`, from a project record's path."""
    before, found, _ = f"/{project}".rpartition("/records/")
    return f"{before}/".removeprefix("/") if found else ".vibe2spec/"


def is_stored(store: str, path: str) -> bool:
    """Whether a path is where records, drafts and preserved copies go."""
    if path.startswith(f"{store}records/"):
        return path.endswith(".json")
    return path.startswith((f"{store}drafts/", f"{store}artifacts/kept/"))


def first_revision(path: str) -> str:
    """Of a run record, the revision that lists copies of the outputs and so outlives them."""
    return path.removesuffix("r2.json") + "r1.json" if path.endswith("/r2.json") else path


@frozen
class Writer:
    """Names each file by its content, so that nothing is replaced and a repeat is harmless."""

    workspace: Workspace
    store: str
    project_id: str
    author: Actor

    def record(
        self, kind: str, label: str, content: Mapping[str, Any], *, after: File | None = None
    ) -> File:
        """Write a frozen record; with `after`, as the second revision of that one."""
        ordered = {key: content[key] for key in KINDS[kind]}
        digest = hashlib.sha256(dump([asdict(self.author), ordered])).hexdigest()
        id = after.path.split("/")[-2] if after else f"{label}-{digest[:12]}"
        revision = 2 if after else 1
        path = f"{self.store}records/{kind}/{id}/r{revision}.json"
        data = dump(
            {
                "schema_version": 1,
                "kind": kind,
                "id": id,
                "revision": revision,
                "project_id": self.project_id,
                "context": "project",
                "lifecycle": "frozen",
                "author": asdict(self.author),
                "content": ordered,
            }
        )
        value, findings = parse(data, path)
        if findings := findings or examine(value, path).findings:
            raise WorkspaceError(f"The {kind} record would not be valid: {findings[0]}")
        return self._write(path, data)

    def snapshot(self, label: str, purpose: str, files: Iterable[File]) -> File:
        entries = [
            {**f.ref, "size_bytes": f.size} for f in sorted(set(files), key=lambda f: f.path)
        ]
        return self.record("snapshot", label, {"purpose": purpose, "entries": entries})

    def artifact(self, name: str, data: bytes) -> File:
        return self._write(self._kept(hashlib.sha256(data).hexdigest(), name), data)

    def keep(self, file: File) -> File:
        """Preserve a copy, since a snapshot holds only fingerprints."""
        # Any *.json that a record lists must parse strictly, and a partial output need not.
        name = f"{file.path}.txt" if file.path.lower().endswith(".json") else file.path
        return self.copy(self.workspace.root, file, self._kept(file.sha256, name))

    def copy(self, root: str, file: File, path: str) -> File:
        """Copy in constant memory, and make sure that the copy has the fingerprint."""
        wanted, target = File(path, file.sha256, file.size), Path(self.workspace.root, path)
        if fingerprints(self.workspace.root, [path]).get(path) != wanted:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with Path(root, file.path).open("rb") as source:
                    write_atomically(target, source)
            except OSError as error:
                raise WorkspaceError(f"Cannot copy {file.path} to {path}: {error}") from error
            if fingerprint(self.workspace.root, path) != wanted:
                raise WorkspaceError(f"{file.path} changed while it was being copied.")
        return wanted

    def _kept(self, digest: str, name: str) -> str:
        return f"{self.store}artifacts/kept/{digest[:12]}/{name}"

    def _write(self, path: str, data: bytes) -> File:
        self.workspace.write(path, data)
        return File(path, hashlib.sha256(data).hexdigest(), len(data))
