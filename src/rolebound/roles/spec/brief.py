"""A spec worker's assignment: one project record, and where prepared code may go."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, Literal

from attrs import evolve, field, frozen

from rolebound._codec import MalformedError, structure
from rolebound._core.brief import not_blank
from rolebound._text import listing
from rolebound._work.brief import Brief
from rolebound._work.patterns import valid_patterns
from rolebound.errors import BriefError
from rolebound.ports import Origin, Workspace
from rolebound.roles.spec.records.graph import Actor, Graph, load
from rolebound.roles.spec.records.readiness import current
from rolebound.roles.spec.records.shapes import Link
from rolebound.roles.spec.records.strict import Finding

_SHOWN = 100


class RecordsError(BriefError):
    """Records that cannot be used. Each of `findings` has a code, a path and a JSON pointer."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = tuple(findings)

    def __str__(self) -> str:
        lines = [f"\n- [{finding.code}] {finding}" for finding in self.findings]
        return f"The records cannot be used:{listing(lines, _SHOWN, '')}"


@frozen(kw_only=True)
class SpecBrief(Brief):
    project: str = field(validator=not_blank)
    """The project record, as a path in the workspace."""
    project_sha256: str | None = None
    """Its fingerprint. None takes the record as it is when the run starts."""
    scope: tuple[str, ...] | None = field(default=(), validator=valid_patterns)
    """Where prepared code may go. No record says, and no folder is assumed."""
    outside_scope: Literal["forbid"] = "forbid"
    worker: Actor | None = None
    """Who the records name as the worker. None is the session "rolebound" and the run's id."""
    partner: str | None = None
    """In paired validation, the other worker's copy of the workspace."""
    external: tuple[str, ...] = ()
    """Absolute paths of the files outside the workspace that records may refer to."""
    allow_example: bool = False

    def assignment(self) -> str:
        return f"{super().assignment()}\nProject record: {self.project}"

    def resolve(self, workspace: Workspace, origin: Origin) -> SpecBrief:
        root = Path(workspace.root)
        partner = Path(self.partner).resolve() if self.partner else None
        if partner and (partner.is_relative_to(root) or root.is_relative_to(partner)):
            raise BriefError(f"The partner's workspace, {partner}, overlaps this one.")
        if self.worker and not (self.worker.session_id and self.worker.context_id):
            raise BriefError("The worker needs both a session_id and a context_id.")
        project = Link("", within(root, self.project), self.project_sha256, kinds=("project",))
        graph = _verified(root, project, self.external, self.allow_example)
        return evolve(
            self,
            project=project.path,
            project_sha256=graph.files[project.path].sha256,
            partner=str(partner) if partner else None,
        )

    def relocated(self, move: Callable[[str], str]) -> SpecBrief:
        # `external` stays: frozen records name those files by these very paths.
        return evolve(self, partner=self.partner and move(self.partner))


def read_brief(
    project_record: str | os.PathLike[str],
    /,
    *,
    workspace: str | os.PathLike[str] = ".",
    **overrides: Any,
) -> SpecBrief:
    """Verify all that a project record reaches, whatever state the project is in."""
    root, given = Path(workspace), os.fspath(project_record)
    if not os.path.lexists(root / given) and os.path.lexists(given):
        given = os.path.abspath(given)
    path = within(root, given)
    try:
        brief = structure({"id": "-", "goal": "-", "project": path, **overrides}, SpecBrief)
    except MalformedError as error:
        raise BriefError(f"The brief cannot be used: {error}") from error
    project = Link("", path, brief.project_sha256, kinds=("project",))
    graph = _verified(root, project, brief.external, brief.allow_example)
    record = graph.records[path]
    contract = current(graph, record)
    title = (contract.step if contract else record)["title"]
    return evolve(
        brief,
        id=overrides.get("id") or record["current_step_id"] or record.project_id,
        goal=overrides.get("goal") or (title or "").strip() or "The project's current step.",
        project_sha256=graph.files[path].sha256,
    )


def within(root: str | Path, path: str) -> str:
    """A path as records spell it. No symlink under the root is resolved, so each is still seen."""
    for base in (os.path.abspath(root), os.path.realpath(root)):
        if Path(path).is_relative_to(base):
            return Path(path).relative_to(base).as_posix()
    return path.removeprefix("./")


def _verified(root: Path, project: Link, external: Collection[str], allow_example: bool) -> Graph:
    graph = load(str(root), project, external=external)
    findings, record = list(graph.findings), graph.records.get(project.path)
    if record and record.context != "project" and not allow_example:
        message = f"Its context is {record.context}. Pass allow_example=True to read it anyway."
        findings.append(record.finding("non-project-context", "/context", message))
    if findings:
        raise RecordsError(findings)
    return graph
