"""The terms of a step: what its records require of the worker, journalled as work begins.

Later moves judge by these, so that an attempt that damages a record can still be recorded.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve, frozen

from rolebound import Context, RunView, stored_as
from rolebound.files import read_limited
from rolebound.roles.spec.actions import Submit
from rolebound.roles.spec.records.graph import Actor, File, Graph, Record
from rolebound.roles.spec.records.readiness import Contract, step_of
from rolebound.roles.spec.records.strict_json import MAX_JSON_BYTES
from rolebound.roles.spec.records.writer import Writer, is_stored, store_of

T = TypeVar("T")

PLAN = "rolebound-work.json"
"""The name of the file that holds a work snapshot's settings and commands."""


@frozen
class Choice:
    """An approved decision."""

    id: str
    file: File
    selection: Mapping[str, Any]
    needs_row: bool
    declined: tuple[str, ...] = ()
    """The ids and labels of the options that were not chosen, if that can be told."""


@frozen
class Check:
    id: str
    expected: Any
    rule: Mapping[str, Any]


@frozen
class Unit:
    file: File
    checks: tuple[str, ...]
    paired: bool
    failure_rules: tuple[str, ...]


@frozen
class Accepted:
    """A revision of a step that the user accepted."""

    step: str
    revision: int
    acceptance: File
    files: tuple[File, ...]
    """Everything that the acceptance rests on."""
    products: tuple[str, ...]
    """Its scripts and outputs."""
    decisions: tuple[File, ...]
    dependents: tuple[str, ...]
    finished: bool
    contracts: tuple[str, ...] = ()
    """The paths of its step and unit records."""


@stored_as("terms")
@frozen(kw_only=True)
class Terms:
    project_id: str
    step: str
    revision: int
    specification: File
    authority: tuple[File, ...]
    """The approval and the review of the specification."""
    choices: tuple[Choice, ...]
    checks: tuple[Check, ...]
    units: tuple[Unit, ...]
    inputs: tuple[File, ...]
    outputs: tuple[str, ...]
    write_paths: tuple[str, ...]
    bounds: Mapping[str, float]
    unenforced: tuple[str, ...]
    """Resource decisions that hold more than the bounds which the library knows."""
    accepted: tuple[Accepted, ...]
    inventory: tuple[str, ...] | None
    """In a reopened step, the paths that its amendment lists."""
    replaced: tuple[File, ...] = ()
    """In a reopened step, the preserved work of the revision that was accepted before."""

    @property
    def paired_checks(self) -> set[str]:
        return {check for unit in self.units if unit.paired for check in unit.checks}

    @property
    def closed(self) -> set[str]:
        """The paths of accepted work, which may not change."""
        return {file.path for each in self.accepted for file in each.files}

    def choice(self, name: str) -> Choice | None:
        """A decision in scope, by its path or by an id that only one of them has."""
        named = [choice for choice in self.choices if name in (choice.id, choice.file.path)]
        return named[0] if len(named) == 1 else None


def latest(run: RunView, kind: type[T]) -> T:
    """The newest note of a class that the run's state guarantees there is one of."""
    return run.notes(kind, last=1)[0]


def submitted_plan(run: RunView) -> Submit:
    """The settings, commands and observations that were last submitted."""
    return run.taken(Submit)[-1].action


def worker(run: RunView) -> Actor:
    return run.brief.worker or Actor("rolebound", run.run_id)


def writer(context: Context, author: Actor | None = None) -> Writer:
    run = context.run
    project_id = latest(run, Terms).project_id
    return Writer(context.workspace, store_of(run.brief.project), project_id, author or worker(run))


def terms_of(contract: Contract) -> Terms:
    graph, step = contract.graph, contract.step
    approval, amendment = contract.approvals[0], contract.state["amendment_ref"]
    return Terms(
        project_id=step.project_id,
        step=step.id,
        revision=step.revision,
        specification=graph.files[approval["snapshot_ref"]["path"]],
        authority=(graph.files[approval.path], graph.files[contract.reviews[0].path]),
        choices=_choices(contract),
        checks=tuple(Check(c["id"], c["expected"], c["rule"]) for c in step["checks"]),
        units=tuple(_unit(contract, unit) for unit in contract.units),
        inputs=tuple(contract.inputs),
        outputs=tuple(contract.outputs),
        write_paths=tuple(contract.write_paths),
        bounds=contract.bounds,
        unenforced=tuple(_unenforced(contract)),
        accepted=tuple(_accepted(contract, a) for a in graph.of_kind("acceptance") if a.frozen),
        inventory=tuple(edit["path"] for edit in graph[amendment]["edits"]) if amendment else None,
        replaced=_replaced(graph, graph[amendment]) if amendment else (),
    )


def _choices(contract: Contract) -> tuple[Choice, ...]:
    keys = ("argument_decision_refs", "environment_decision_refs")
    used = {ref["path"] for unit in contract.units for key in keys for ref in unit[key]}
    return tuple(
        Choice(
            id=decision.id,
            file=contract.graph.files[decision.path],
            selection=decision["selection"],
            needs_row=decision.path in used and decision["selection"]["mode"] != "inapplicable",
            declined=_declined(decision),
        )
        for decision in contract.decisions
    )


def _declined(decision: Record) -> tuple[str, ...]:
    chosen = str(decision["selection"].get("value")).casefold()
    options = [(option["id"], option["label"]) for option in decision["options"]]
    others = [names for names in options if chosen not in map(str.casefold, names)]
    # A selection is a value, and need not be any option's name.
    return tuple(name for names in others for name in names) if others != options else ()


def _unit(contract: Contract, unit: Record) -> Unit:
    return Unit(
        file=contract.graph.files[unit.path],
        checks=tuple(unit["check_ids"]),
        paired=unit.id in contract.step["paired_validation"]["unit_ids"],
        failure_rules=tuple(unit["failure_rules"]),
    )


def _unenforced(contract: Contract) -> Iterator[str]:
    for ref in contract.step["resource_decision_refs"]:
        value = contract.graph[ref]["selection"].get("value")
        if not isinstance(value, dict) or value.keys() - contract.bounds.keys():
            yield ref["path"]


def _accepted(contract: Contract, acceptance: Record) -> Accepted:
    graph, states = contract.graph, contract.project["states"]
    reached = graph.reach(acceptance.path)
    made = _files_made(graph, acceptance)
    scripts = _scripts(graph, _own_plans(graph, acceptance))
    in_place = {path for path in made if not is_stored(store_of(contract.project.path), path)}
    return Accepted(
        step=acceptance["step_id"],
        revision=acceptance["step_revision"],
        acceptance=graph.files[acceptance.path],
        files=(*(graph.files[path] for path in sorted(reached)), *scripts),
        products=tuple(sorted(in_place | {file.path for file in scripts})),
        decisions=tuple(graph.files[each.path] for each in graph.of_kind("decision", reached)),
        dependents=_dependents(contract, acceptance["step_id"]),
        finished=any(s["acceptance_ref"] == graph.files[acceptance.path].ref for s in states),
        contracts=tuple(_contracts(graph, acceptance)),
    )


def _contracts(graph: Graph, acceptance: Record) -> Iterator[str]:
    accepted = {"step_id": acceptance["step_id"], "revision": acceptance["step_revision"]}
    if step := step_of(graph, accepted):
        yield step.path
        yield from (ref["path"] for ref in step["unit_refs"] or () if ref)


def _replaced(graph: Graph, amendment: Record) -> tuple[File, ...]:
    previous = graph[amendment["previous_acceptance_ref"]]
    return tuple(graph.files[path] for path in sorted(_work_files(graph, previous)))


def _work_files(graph: Graph, acceptance: Record) -> set[str]:
    """What the accepted work snapshot lists, less the specification and the records."""
    listed = graph.reach(acceptance["work_snapshot_ref"]["path"], through=["snapshot"])
    return listed - graph.reach(acceptance["spec_snapshot_ref"]["path"]) - graph.records.keys()


def _own_plans(graph: Graph, acceptance: Record) -> list[str]:
    """The accepted work's plans. A reopened step's snapshot lists earlier revisions' too."""
    paths = _work_files(graph, acceptance)
    for other in graph.of_kind("acceptance"):
        is_same_step = other.frozen and other["step_id"] == acceptance["step_id"]
        if is_same_step and other["step_revision"] < acceptance["step_revision"]:
            paths -= _work_files(graph, other)
    return [path for path in paths if path.endswith(f"/{PLAN}")]


def _files_made(graph: Graph, acceptance: Record) -> set[str]:
    """The accepted work and outputs, less the specification and the records."""
    made = _work_files(graph, acceptance)
    for run in acceptance["run_refs"]:
        made |= graph.entries(graph[run]["output_snapshot_ref"])
    specified = graph.reach(acceptance["spec_snapshot_ref"]["path"])
    return made - specified - graph.records.keys()


def _scripts(graph: Graph, plans: list[str]) -> list[File]:
    """A work snapshot lists copies. Its plan says where the files themselves are."""
    return [
        evolve(graph.files[file["kept"]], path=file["path"])
        for plan in sorted(plans)
        for file in json.loads(read_limited(Path(graph.root, plan), MAX_JSON_BYTES))["files"]
        # Of a pair's two implementations, only one is in place.
        if len(plans) == 1 or Path(graph.root, file["path"]).exists()
    ]


def _dependents(contract: Contract, id: str) -> tuple[str, ...]:
    found = [id]
    for state in contract.project["states"]:  # in order, so each follows what it depends on
        step = step_of(contract.graph, state)
        if step and any(need and need["step_id"] in found for need in step["depends_on"] or ()):
            found.append(step.id)
    return tuple(found[1:])
