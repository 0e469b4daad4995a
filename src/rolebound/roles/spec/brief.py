"""A spec worker's assignment: one project record, and where prepared code may go."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, Literal

from attrs import evolve, field, fields, frozen

from rolebound import Brief, BriefError
from rolebound.ports import Origin, Workspace
from rolebound.roles.spec.records.graph import Actor, Graph, load
from rolebound.roles.spec.records.readiness import current
from rolebound.roles.spec.records.shapes import Link
from rolebound.roles.spec.records.strict_json import Finding
from rolebound.text import listing

_SHOWN = 100
_NOT_BLANK = fields(Brief).id.validator
_VALID_PATTERNS: Any = fields(Brief).scope.validator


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
    """An assignment to prepare and execute the current step of a project.

    Bad records raise one `BriefError`, whose `findings` each have a `code`, `path`, `pointer` and
    `message`. Duplicate keys, keys out of order, a byte order mark, broken UTF-8, numbers that a
    double cannot hold, `..` or a symbolic link in a path, paths that differ only by case and cycles
    of references are all refused. Fingerprints cover exact bytes, so a file saved again with other
    line endings is not the one that was approved.

    Attributes:
        project: The project record, as a path in the workspace.
        project_sha256: Its fingerprint. None takes the record as it is when the run starts.
        scope: Where prepared code may go. No record says, and no folder is assumed.
        outside_scope: Always "forbid".
        worker: Who the records name as the worker. None is the session "rolebound" and the
            run's id.
        partner: In paired validation, the other worker's copy of the workspace.
        external: Absolute paths of the files outside the workspace that records may refer to.
        allow_example: Whether to read records whose context is not "project".
    """

    project: str = field(validator=_NOT_BLANK)
    project_sha256: str | None = None
    scope: tuple[str, ...] | None = field(default=(), validator=_VALID_PATTERNS)
    outside_scope: Literal["forbid"] = "forbid"
    worker: Actor | None = None
    partner: str | None = None
    external: tuple[str, ...] = ()
    allow_example: bool = False

    def assignment(self) -> str:
        """The part of the briefing that says what to do, with the project record's path."""
        return f"{super().assignment()}\nProject record: {self.project}"

    def resolve(self, workspace: Workspace, origin: Origin) -> SpecBrief:
        """Verify the records as the run starts.

        Args:
            workspace: Where the run works.
            origin: What the workspace holds at the start.

        Returns:
            The brief with the project record's fingerprint, and the partner's absolute path.

        Raises:
            BriefError: The records cannot be used, the partner's workspace overlaps this one, or
                the worker lacks an id.
        """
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
        """The brief of a run whose folder was moved or copied after it began.

        Args:
            move: Gives today's place of an absolute path that was recorded at the start.

        Returns:
            The brief with the partner's workspace at its new place.
        """
        # `external` stays: frozen records name those files by these very paths.
        return evolve(self, partner=self.partner and move(self.partner))


def read_brief(
    project_record: str | os.PathLike[str],
    /,
    *,
    workspace: str | os.PathLike[str] = ".",
    **overrides: Any,
) -> SpecBrief:
    """Make a brief from a project record, verifying all that it reaches.

    The project may be in any state: whether its step is ready is for `begin` to say.

    Args:
        project_record: The record's path, in the workspace or from the current folder.
        workspace: The folder that the records' paths are relative to.
        **overrides: Fields of the brief, such as `scope`.

    Returns:
        The brief, with its id and goal from the current step unless they are given.

    Raises:
        BriefError: A field is wrong, or the records cannot be used.
    """
    root, given = Path(workspace), os.fspath(project_record)
    if not os.path.lexists(root / given) and os.path.lexists(given):
        given = os.path.abspath(given)
    path = within(root, given)
    try:
        brief = SpecBrief.from_data({"id": "-", "goal": "-", "project": path, **overrides})
    except BriefError as error:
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
