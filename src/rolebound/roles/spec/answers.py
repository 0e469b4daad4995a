"""The answer to a worker's question, which is a new revision of the project record."""

from __future__ import annotations

from collections.abc import Iterator

from rolebound import Context, RunView, Unmet, effect, fact, guard
from rolebound.roles.spec.project import (
    Project,
    note_given,
    offered_path,
    project_graph,
    project_link,
    read_records,
    refuse,
)
from rolebound.roles.spec.records.graph import Graph, Record, entry
from rolebound.roles.spec.records.strict_json import Finding


@fact(name="answer_graph")
def answer_graph(context: Context) -> Graph:
    return read_records(context, entry(offered_path(context), "project"))


@fact(name="answer_faults")
def answer_faults(context: Context) -> tuple[Finding, ...]:
    graph, path = context.get(answer_graph), offered_path(context)
    if graph.findings:
        return graph.findings
    old = context.get(project_graph).records.get(project_link(context.run).path)
    same_bytes = graph.files[path].sha256 == project_link(context.run).sha256
    return tuple(_revision_faults(graph.records[path], old, same_bytes))


def _revision_faults(new: Record, old: Record | None, same_bytes: bool) -> Iterator[Finding]:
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
