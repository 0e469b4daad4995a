"""The guards and the effect of `begin`: the step must be ready, and its terms are then fixed."""

from __future__ import annotations

import json
from collections.abc import Iterator

from attrs import frozen

from rolebound import Context, RunView, Unmet, effect, fact, guard
from rolebound.roles.spec.project import note_given, project_graph, project_link, refuse
from rolebound.roles.spec.records.readiness import current, obstacles
from rolebound.roles.spec.records.strict_json import Finding
from rolebound.roles.spec.terms import Terms, terms_of
from rolebound.text import clip, listing


@frozen
class Readiness:
    obstacles: tuple[Finding, ...]
    paired: bool = False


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
    return "\n".join([f"Read: {listing([*documents, *contracts], 30)}", *_describe(terms)])


def _describe(terms: Terms) -> Iterator[str]:
    yield f"Inputs: {listing([file.path for file in terms.inputs], 30)}"
    yield f"Commands may write: {listing(terms.write_paths, 30)}"
    if terms.inventory:
        yield f"The step is reopened, and may add only: {listing(terms.inventory, 50)}"
    yield f"Checks: {listing([check.id for check in terms.checks], 30)}"
    if terms.paired_checks:
        yield f"Paired checks: {listing(sorted(terms.paired_checks), 30)}"
        yield "Where the unit gives each worker paths of its own, write only yours."
    yield "Decisions (* needs a row in your settings):"
    for choice in terms.choices:
        selection = clip(json.dumps(choice.selection, ensure_ascii=False), 300)
        yield f"- {choice.id}{'*' if choice.needs_row else ''}: {selection}"
