"""Checking the handoff: the records are as they were given, and the step is ready."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from attrs import frozen

from rolebound._codec import unstructure
from rolebound._core.guards import Unmet, effect, fact, guard
from rolebound._core.names import stored_as
from rolebound._text import clip, listing
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.roles.spec.actions import Voided
from rolebound.roles.spec.brief import within
from rolebound.roles.spec.records.graph import File, Graph, Record, entry, load
from rolebound.roles.spec.records.readiness import current, obstacles
from rolebound.roles.spec.records.shapes import Link
from rolebound.roles.spec.records.strict import Finding
from rolebound.roles.spec.terms import Terms, terms_of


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


@frozen
class Readiness:
    obstacles: tuple[Finding, ...]
    paired: bool = False


def project_link(run: RunView) -> Link:
    if answered := run.notes(Project, last=1):
        return entry(answered[0].file, "project")
    return Link("", run.brief.project, run.brief.project_sha256, kinds=("project",))


def given(run: RunView) -> dict[str, File]:
    return {file.path: file for note in run.notes(Given) for file in note.files}


def note_given(context: Context, graph: Graph) -> None:
    known = given(context.run)
    if new := tuple(file for path, file in graph.files.items() if known.get(path) != file):
        context.note(Given(new))


def read(context: Context, *entries: Link) -> Graph:
    return load(context.workspace.root, *entries, external=context.run.brief.external)


def offered_path(context: Context) -> str:
    return within(context.workspace.root, context.action.record)


def refuse(findings: Sequence[Finding], next_step: str) -> Iterator[Unmet]:
    if findings:
        distinct = {finding.message + finding.pointer: finding for finding in reversed(findings)}
        message = listing([str(finding) for finding in reversed(distinct.values())], 20, " ")
        yield Unmet(message, next_step, {"findings": unstructure(findings[:100])})


@fact(name="project_graph")
def project_graph(context: Context) -> Graph:
    return read(context, project_link(context.run))


@fact(name="record_faults")
def record_faults(context: Context) -> tuple[Finding, ...]:
    return context.get(project_graph).findings


@fact(name="readiness")
def readiness(context: Context) -> Readiness:
    graph = context.get(project_graph)
    if graph.findings:
        return Readiness(graph.findings)
    project = graph.records[project_link(context.run).path]
    contract, found = current(graph, project), tuple(obstacles(graph, project))
    if found or not contract:
        return Readiness(found)
    return Readiness((), contract.step["paired_validation"]["mode"] == "enabled")


@guard(readiness, name="step_is_ready")
def step_is_ready(run: RunView, _: object, ready: Readiness) -> Iterator[Unmet]:
    """Infer nothing from convention. If any choice is missing, ask before you write code."""
    yield from refuse(
        ready.obstacles,
        "Prepare nothing. Call ask with the file, the missing choice and what depends on it.",
    )


@guard(readiness, name="host_gave_paths")
def host_gave_paths(run: RunView, _: object, ready: Readiness) -> Iterator[Unmet]:
    next_step = "Give up as blocked: the host must start a run whose brief has it."
    if not run.brief.scope:
        yield Unmet("The brief has no `scope`, so prepared code has nowhere to go.", next_step)
    if ready.paired and not run.brief.partner:
        yield Unmet("The step is paired, and the brief names no `partner` workspace.", next_step)


@guard(record_faults, name="records_unchanged")
def records_unchanged(run: RunView, _: object, faults: tuple[Finding, ...]) -> Iterator[Unmet]:
    """Never edit a record, an input, a task list or an expected result."""
    yield from refuse(faults, "If the edit is yours, undo it exactly. If not, ask.")


@guard(record_faults, raises=Voided, name="inputs_as_reviewed")
def inputs_as_reviewed(run: RunView, _: object, faults: tuple[Finding, ...]) -> Iterator[Unmet]:
    yield from refuse(faults, "The review is void. Ask, unless you can undo an edit of your own.")


@effect(repeatable=True, name="fix_terms")
def fix_terms(context: Context) -> str:
    graph = context.get(project_graph)
    contract = current(graph, graph.records[project_link(context.run).path])
    assert contract  # the step is ready
    terms = terms_of(contract)
    note_given(context, graph)
    context.note(terms)
    documents = dict.fromkeys(ref["path"] for ref in contract.step["documents"].values())
    contracts = [contract.step.path, *(unit.path for unit in contract.units)]
    return "\n".join([f"Read: {listing([*documents, *contracts], 30)}", *_stated(terms)])


def _stated(terms: Terms) -> Iterator[str]:
    yield f"Inputs: {listing([file.path for file in terms.inputs], 30)}"
    yield f"Commands may write: {listing(terms.write_paths, 30)}"
    yield f"Checks: {listing([check.id for check in terms.checks], 30)}"
    if terms.paired_checks:
        yield f"Paired checks: {listing(sorted(terms.paired_checks), 30)}"
    yield "Decisions (* needs a row in your settings):"
    for choice in terms.choices:
        selection = clip(json.dumps(choice.selection, ensure_ascii=False), 300)
        yield f"- {choice.id}{'*' if choice.needs_row else ''}: {selection}"


# Answers


@fact(name="answer_graph")
def answer_graph(context: Context) -> Graph:
    return read(context, entry(offered_path(context), "project"))


@fact(name="answer_faults")
def answer_faults(context: Context) -> tuple[Finding, ...]:
    graph, path = context.get(answer_graph), offered_path(context)
    if graph.findings:
        return graph.findings
    old = context.get(project_graph).records.get(project_link(context.run).path)
    same_bytes = graph.files[path].sha256 == project_link(context.run).sha256
    return tuple(_no_successor(graph.records[path], old, same_bytes))


def _no_successor(new: Record, old: Record | None, same_bytes: bool) -> Iterator[Finding]:
    if same_bytes:
        yield new.finding("not-new", "", "The run has this record already.")
    if old and old.id == new.id and new.revision < old.revision:
        yield new.finding("not-new", "/revision", f"The run has revision {old.revision} already.")
    if old and new.project_id != old.project_id:
        yield new.finding("context-conflict", "/project_id", "This is another project.")
    if old and old["current_step_id"] not in (None, new["current_step_id"]):
        message = f"This run is for {old['current_step_id']}. Another step needs a run of its own."
        yield new.finding("association-mismatch", "/content/current_step_id", message)


@guard(answer_faults, name="carries_new_project")
def carries_new_project(run: RunView, _: object, faults: tuple[Finding, ...]) -> Iterator[Unmet]:
    yield from refuse(faults, "Record the decision in a new project revision; give that.")


@effect(repeatable=True, name="adopt_project")
def adopt_project(context: Context) -> str:
    graph, answer = context.get(answer_graph), context.action
    note_given(context, graph)
    context.note(Project(graph.files[offered_path(context)]))
    return str(answer.describe())
