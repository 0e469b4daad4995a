"""A project's current step, and the obstacles to preparing it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import frozen

from rolebound.roles.spec.records.graph import File, Graph, Record
from rolebound.roles.spec.records.kinds import READY_STATES
from rolebound.roles.spec.records.reviews import objections
from rolebound.roles.spec.records.strict_json import Finding, child

BOUNDS = ("max_calls", "max_elapsed_ms", "max_input_bytes", "max_output_bytes")
_MISMATCH = "association-mismatch"
_NORMATIVE = ("step", "unit", "decision", "snapshot")
"""The kinds of record whose links are part of a specification."""


@frozen
class Contract:
    """A project's current step. Its properties, but for `scope`, assume that the step is ready."""

    graph: Graph
    project: Record
    state: Mapping[str, Any]
    step: Record

    @property
    def scope(self) -> set[str]:
        """The step, all that it reaches, and the project's own settings."""
        settings = [k.path for k in self.project.links if "/project_settings/" in k.pointer]
        return self.graph.reach(self.step.path, *settings, through=_NORMATIVE)

    @property
    def units(self) -> list[Record]:
        return [self.graph[ref] for ref in self.step["unit_refs"]]

    @property
    def decisions(self) -> list[Record]:
        return self.graph.of_kind("decision", self.scope)

    @property
    def checks(self) -> dict[str, Mapping[str, Any]]:
        return {check["id"]: check for check in self.step["checks"]}

    @property
    def inputs(self) -> list[File]:
        fixtures = [ref for unit in self.units for ref in unit["fixture_refs"]]
        paths = {ref["path"] for ref in self.step["input_refs"] + fixtures}
        return [self.graph.files[path] for path in sorted(paths)]

    @property
    def outputs(self) -> list[str]:
        return [output["path"] for output in self.step["outputs"]]

    @property
    def write_paths(self) -> list[str]:
        return sorted({path for unit in self.units for path in unit["write_paths"]})

    @property
    def bounds(self) -> dict[str, float]:
        """The tightest of each bound that is decided. None is assumed."""
        bounds: dict[str, float] = {}
        for ref in self.step["resource_decision_refs"]:
            value = self.graph[ref]["selection"].get("value")
            for name in BOUNDS if isinstance(value, dict) else ():
                if type(value.get(name)) in (int, float):
                    bounds[name] = min(value[name], bounds.get(name, value[name]))
        return bounds

    @property
    def approvals(self) -> list[Record]:
        """Those that approve the whole scope. Partial ones do not add up."""
        return approving(self.graph, self.scope, "step_specification")

    @property
    def reviews(self) -> list[Record]:
        """The specification reviews of the whole scope, those that can be relied on first."""
        scope, graph = self.scope, self.graph
        reviews = [
            review
            for review in graph.of_kind("review")
            if review["phase"] == "specification" and scope <= graph.entries(review["snapshot_ref"])
        ]
        return sorted(reviews, key=lambda review: bool(objections(graph, review)))


def states(project: Record) -> list[Mapping[str, Any]]:
    return [state for state in project["states"] or () if state]


def step_of(graph: Graph, state: Mapping[str, Any]) -> Record | None:
    identity = (state["step_id"], state["revision"])
    return next((s for s in graph.of_kind("step") if (s.id, s.revision) == identity), None)


def current(graph: Graph, project: Record) -> Contract | None:
    for state in states(project):
        if state["step_id"] == project["current_step_id"] and (step := step_of(graph, state)):
            return Contract(graph, project, state, step)
    return None


def approving(graph: Graph, paths: set[str], *purposes: str) -> list[Record]:
    return [
        approval
        for approval in graph.of_kind("approval")
        if approval.frozen
        and approval["purpose"] in purposes
        and paths <= set(approval["target_paths"]) & graph.entries(approval["snapshot_ref"])
    ]


def obstacles(graph: Graph, project: Record) -> Iterator[Finding]:
    """Every reason why the current step may not be prepared. The graph must have no findings."""
    if project.context != "project":
        yield project.finding("non-project-context", "/context", "This is not a real project.")
    if not project.frozen:
        yield project.finding("incomplete-step", "/lifecycle", "The project record is a draft.")
        return
    if not approving(graph, {project["overview_ref"]["path"]}, "overview", "step_specification"):
        message = "No approval lists the overview."
        yield project.finding("unapproved-specification", "/content/overview_ref", message)
    if not (contract := current(graph, project)):
        message = "Every step is finished, or no record of the current one is reached."
        yield project.finding("missing-current-step", "/content/current_step_id", message)
        return
    if (state := contract.state["state"]) not in READY_STATES:
        yield project.finding("incomplete-step", "/content/states", f"The step is {state}.")
    unresolved = list(_unresolved(contract))
    yield from unresolved
    yield from _unapproved(contract)
    if all(finding.code == "unresolved-decision" for finding in unresolved):
        yield from _uncovered(contract)
        yield from _unit_mismatches(contract)
        yield from _pairing_mismatches(contract)
        yield from _unwritable_outputs(contract)
        yield from _unmet_dependencies(contract)
        if amendment := contract.state["amendment_ref"]:
            yield from _amendment_faults(contract, graph[amendment])


def _nulls(value: Any, at: str) -> Iterator[str]:
    if value is None:
        yield at
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "expected":
                yield from _nulls(item, child(at, key))


def _unresolved(contract: Contract) -> Iterator[Finding]:
    for decision in contract.decisions:
        if not decision.frozen:
            options = "; ".join(str(o["label"]) for o in decision["options"] or () if o)
            advice = f" Recommendations only: {options}." if options else ""
            message = f"Not decided: {decision['question']}{advice}"
            yield decision.finding("unresolved-decision", "/content/selection", message)
    for record in [contract.step, *contract.graph.of_kind("unit", contract.scope)]:
        if not record.frozen:  # only a draft can hold a null
            code = f"incomplete-{record.kind}"
            yield record.finding(code, "/lifecycle", f"The {record.kind} is a draft.")
            for pointer in _nulls(record.content, "/content"):
                yield record.finding(code, pointer, "This is not decided.")


def _unapproved(contract: Contract) -> Iterator[Finding]:
    graph, step = contract.graph, contract.step
    if not contract.approvals:
        lacking = [p for p in contract.scope if not approving(graph, {p}, "step_specification")]
        listed = f" None lists {', '.join(sorted(lacking))}." if lacking else ""
        message = f"No one approval covers the whole specification.{listed}"
        yield step.finding("unapproved-specification", "", message)
    if reviews := contract.reviews:
        yield from objections(graph, reviews[0])
    else:
        message = "No review covers the whole specification."
        yield step.finding("missing-specification-review", "", message)


def _uncovered(contract: Contract) -> Iterator[Finding]:
    """Requirements that no check covers, and checks that no unit has."""
    step, checks, code = contract.step, contract.checks.keys(), "missing-comparison-coverage"
    for index, requirement in enumerate(step["requirements"]):
        ids = set(requirement["check_ids"])
        if not (ids and ids <= checks and requirement["decision_refs"]):
            message = "A requirement needs a decision, and checks that the step defines."
            yield step.finding(code, f"/content/requirements/{index}", message)
    in_units = {id for unit in contract.units for id in unit["check_ids"]}
    for id in sorted(checks - in_units):
        yield step.finding(code, "/content/checks", f"The check {id} belongs to no unit.")


def _unit_mismatches(contract: Contract) -> Iterator[Finding]:
    step, checks = contract.step, set(contract.checks)
    requirements = {requirement["id"] for requirement in step["requirements"]}
    for unit in contract.units:
        if (unit["step_id"], unit["step_revision"]) != (step.id, step.revision):
            yield unit.finding(_MISMATCH, "/content/step_id", "It names another step or revision.")
        for key, known in (("check_ids", checks), ("requirement_ids", requirements)):
            for id in sorted(set(unit[key]) - known):
                yield unit.finding(_MISMATCH, f"/content/{key}", f"The step has no {id}.")


def _pairing_mismatches(contract: Contract) -> Iterator[Finding]:
    step, at = contract.step, "/content/paired_validation"
    pairing = step["paired_validation"]
    chosen = (contract.graph[pairing["decision_ref"]]["selection"] or {}).get("value")
    if chosen in ("enabled", "disabled") and chosen != pairing["mode"]:
        yield step.finding(_MISMATCH, f"{at}/mode", f"Its decision says {chosen}.")
    for id in sorted(set(pairing["unit_ids"]) - {unit.id for unit in contract.units}):
        yield step.finding(_MISMATCH, f"{at}/unit_ids", f"The step has no unit {id}.")


def _unwritable_outputs(contract: Contract) -> Iterator[Finding]:
    step = contract.step
    for path in sorted(set(contract.outputs) - set(contract.write_paths)):
        yield step.finding(_MISMATCH, "/content/outputs", f"No unit may write {path}.")
    for path in contract.write_paths:
        if path in contract.graph.files or path.startswith("/"):
            message = f"{path} is outside the workspace, or is fingerprinted by a record."
            yield step.finding("unapproved-output", "/content/unit_refs", message)


def _amendment_faults(contract: Contract, amendment: Record) -> Iterator[Finding]:
    step = contract.step
    if not (amendment.frozen and approving(contract.graph, {amendment.path}, "reopen")):
        message = "The amendment is a draft, or is not approved."
        yield amendment.finding("missing-reopening-approval", "", message)
        return
    if (amendment["step_id"], amendment["proposed_revision"]) != (step.id, step.revision):
        message = "It reopens another step or revision."
        yield amendment.finding(_MISMATCH, "/content/step_id", message)
    previous = contract.graph[amendment["previous_acceptance_ref"]]
    is_of_step = previous.frozen and previous["step_id"] == step.id
    if not (is_of_step and previous["step_revision"] < step.revision):
        message = "It is no frozen acceptance of an earlier revision of this step."
        yield amendment.finding(_MISMATCH, "/content/previous_acceptance_ref", message)
    for message in _edit_faults(contract, amendment, preserved=contract.graph.reach(previous.path)):
        yield amendment.finding("amendment-scope-changed", "/content/edits", message)
    suspended = {s["step_id"] for s in states(contract.project) if s["state"] == "suspended"}
    for id in sorted(set(amendment["affected_step_ids"]) - suspended):
        message = f"The amendment affects {id}, which is not suspended."
        yield contract.project.finding("stale-dependency-evidence", "/content/states", message)


def _edit_faults(contract: Contract, amendment: Record, preserved: set[str]) -> Iterator[str]:
    listed = {edit["path"] for edit in amendment["edits"]}
    specified = contract.graph.reach(contract.step.path, through=_NORMATIVE)
    for path in sorted(set(contract.write_paths) - listed):
        yield f"It does not list {path}, which the step may write."
    for path in sorted(specified - preserved - listed):
        yield f"It does not list {path}, which is new in the specification."
    for path in sorted(listed & preserved):
        yield f"It lists {path}, which is accepted and must be preserved."


def _unmet_dependencies(contract: Contract) -> Iterator[Finding]:
    known = {state["step_id"]: state for state in states(contract.project)}
    for index, needed in enumerate(contract.step["depends_on"]):
        id, revision, at = needed["step_id"], needed["revision"], f"/content/depends_on/{index}"
        state = known.get(id)
        if not state or (state["state"], state["revision"]) != ("finished", revision):
            message = f"{id} is not finished at revision {revision}."
            yield contract.step.finding("dependency-not-current", at, message)
            continue
        accepted = contract.graph[state["acceptance_ref"]]
        accepted_step = (accepted["step_id"], accepted["step_revision"])
        if not accepted.frozen or accepted_step != (id, revision):
            message = f"{accepted.path} is no frozen acceptance of {id} at revision {revision}."
            yield contract.step.finding("missing-acceptance", at, message)
