"""The project record in force, and the files that the coordinator's records reach."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import asdict, frozen

from rolebound import Context, RunView, Unmet, fact, guard, stored_as
from rolebound.roles.spec.actions import Voided
from rolebound.roles.spec.brief import within
from rolebound.roles.spec.records.graph import File, Graph, entry, load
from rolebound.roles.spec.records.shapes import Link
from rolebound.roles.spec.records.strict_json import Finding
from rolebound.text import listing


@stored_as("project")
@frozen
class Project:
    """The project record that an answer put in force."""

    file: File


@stored_as("given")
@frozen
class Given:
    """Files that the coordinator's records reach. They are no work of the worker's."""

    files: tuple[File, ...]


def project_link(run: RunView) -> Link:
    """The project record in force: that of the last answer, or else the brief's."""
    if answered := run.notes(Project, last=1):
        return entry(answered[0].file, "project")
    return Link("", run.brief.project, run.brief.project_sha256, kinds=("project",))


def given_files(run: RunView) -> dict[str, File]:
    return {file.path: file for note in run.notes(Given) for file in note.files}


def note_given(context: Context, graph: Graph) -> None:
    known = given_files(context.run)
    if new := tuple(file for path, file in graph.files.items() if known.get(path) != file):
        context.note(Given(new))


def read_records(context: Context, *entries: Link) -> Graph:
    return load(context.workspace.root, *entries, external=context.run.brief.external)


def offered_path(context: Context) -> str:
    """The path of the record that the coordinator is handing in."""
    return within(context.workspace.root, context.action.record)


def refuse(findings: Sequence[Finding], next_step: str) -> Iterator[Unmet]:
    """One refusal for all the findings, if there are any."""
    if findings:
        distinct = {finding.message + finding.pointer: finding for finding in reversed(findings)}
        message = listing([str(finding) for finding in reversed(distinct.values())], 20, " ")
        yield Unmet(message, next_step, {"findings": list(map(asdict, findings[:100]))})


@fact(name="project_graph")
def project_graph(context: Context) -> Graph:
    return read_records(context, project_link(context.run))


@fact(name="record_faults")
def record_faults(context: Context) -> tuple[Finding, ...]:
    return context.get(project_graph).findings


@guard(record_faults, name="records_unchanged")
def records_unchanged(run: RunView, _: object, faults: tuple[Finding, ...]) -> Iterator[Unmet]:
    """Never edit a record, an input, a task list or an expected result."""
    yield from refuse(faults, "If the edit is yours, undo it exactly. If not, ask.")


@guard(record_faults, raises=Voided, name="inputs_as_reviewed")
def inputs_as_reviewed(run: RunView, _: object, faults: tuple[Finding, ...]) -> Iterator[Unmet]:
    yield from refuse(faults, "The review is void. Ask, unless you can undo an edit of your own.")
