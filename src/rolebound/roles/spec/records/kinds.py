"""The shapes of the twelve kinds of record in format version 1."""

from __future__ import annotations

from typing import Any

from rolebound.roles.spec.records.consistency import contradictions
from rolebound.roles.spec.records.shapes import (
    ANY,
    COUNT,
    FOLDER,
    ID,
    PATH,
    REVISION,
    STRING,
    TEXT,
    TIME,
    TOLERANCE,
    Items,
    Leaf,
    Nullable,
    Omissible,
    Ref,
    Shape,
    Table,
    Variant,
    Walk,
)

FILE = Ref()
DECISION, SNAPSHOT, REVIEW = Ref(("decision",)), Ref(("snapshot",)), Ref(("review",))
RUN, UNIT, ACCEPTANCE = Ref(("run",)), Ref(("unit",)), Ref(("acceptance",))
DECISIONS = Items(DECISION)
ACTOR = {"session_id": TEXT, "context_id": TEXT}
RESPONSE = {"session_id": TEXT, "message_id": TEXT, "text": TEXT}
SETTINGS = Items(
    {"name": TEXT, "value": ANY, "decision_ref": DECISION, "source": TEXT}, unique=("name",)
)
RESULT = {
    "check_id": ID,
    "outcome": {"pass", "fail", "unable_to_determine"},
    "observed": ANY,
    "detail": TEXT,
}
RULE = Variant(
    "category",
    {
        "exact_bytes": {},
        "exact_json": {"array_order": {"preserved"}, "object_key_order": {"ignored"}},
        "numerical": {
            "metric": TEXT,
            "tolerance": TOLERANCE,
            "boundary": {"inclusive", "exclusive"},
            "zero_policy": TEXT,
            "nonfinite_policy": TEXT,
            "alignment": TEXT,
            "checker_ref": FILE,
        },
    },
)
REVIEW_OUTCOME = {"pass", "changes_required", "unable_to_determine"}
READY_STATES = {
    "awaiting_specification",
    "ready_to_implement",
    "awaiting_pre_execution_review",
    "ready_to_execute",
    "awaiting_results_review",
    "awaiting_acceptance",
}
STATE = {
    "step_id": ID,
    "revision": REVISION,
    "state": READY_STATES | {"provisional", "interviewing", "finished", "reopened", "suspended"},
    "acceptance_ref": Nullable(ACCEPTANCE),
    "amendment_ref": Nullable(Ref(("amendment",))),
    "blocked_by": Items(ID, unique=("",)),
}
REQUIREMENT = {"id": ID, "text": TEXT, "decision_refs": DECISIONS, "check_ids": Items(ID)}
OUTPUT = {"id": ID, "path": PATH, "description": TEXT, "rule": RULE, "decision_refs": DECISIONS}
CHECK = {"id": ID, "description": TEXT, "expected": ANY, "rule": RULE, "decision_refs": DECISIONS}
COVERAGE = {
    "id": ID,
    "input_refs": Items(FILE, 1),
    "dependency_refs": Items(FILE),
    "check_ids": Items(ID),
    "outcome": REVIEW_OUTCOME,
}
RESOLUTION = {"code": ID, "path": STRING, "coverage_ids": Items(ID, 1), "detail": TEXT}
COMMAND = {"program": TEXT, "args": Items(STRING), "cwd": FOLDER, "environment": SETTINGS}
EDIT = {
    "path": PATH,
    "operation": {"create", "modify", "remove"},
    "planned_change": TEXT,
    "necessity": TEXT,
}

KINDS: dict[str, dict[str, Shape]] = {
    "project": {
        "title": TEXT,
        "overview_ref": FILE,
        "step_order": Items(ID, 1, ("",)),
        "current_step_id": Nullable(ID),
        "states": Items(STATE),
        "evidence_refs": Items(
            Ref(("approval", "review", "run", "comparison", "acceptance", "amendment"))
        ),
        "project_settings": Table(DECISION),
    },
    "decision": {
        "question": TEXT,
        "options": Items({"id": TEXT, "label": TEXT, "explanation": TEXT}, unique=("id",)),
        "selection": Variant(
            "mode",
            {
                "literal": {"value": ANY},
                "derived": {"expression": TEXT, "input_refs": DECISIONS},
                "inapplicable": {"reason": TEXT},
            },
        ),
        "rationale": TEXT,
        "evidence_refs": Items(Ref(("evidence",))),
    },
    "evidence": {
        "source_uri": TEXT,
        "source_title": TEXT,
        "source_version": Nullable(TEXT),
        "accessed_at": TIME,
        "claim": TEXT,
        "location": TEXT,
        "limitations": Items(TEXT),
    },
    "step": {
        "title": TEXT,
        "documents": {"spec": FILE, "design": FILE, "tasks": FILE},
        "depends_on": Items({"step_id": ID, "revision": REVISION}),
        "requirements": Items(REQUIREMENT, 1, ("id",)),
        "decision_refs": Items(DECISION, 1),
        "input_refs": Items(FILE),
        "unit_refs": Items(UNIT, 1),
        "outputs": Items(OUTPUT, 1, ("id", "path")),
        "checks": Items(CHECK, 1, ("id",)),
        "paired_validation": {
            "decision_ref": DECISION,
            "mode": {"enabled", "disabled"},
            "unit_ids": Items(ID),
        },
        "resource_decision_refs": Items(DECISION, 1),
        "project_settings": Table(DECISION),
    },
    "unit": {
        "name": TEXT,
        "step_id": ID,
        "step_revision": REVISION,
        "requirement_ids": Items(ID, 1),
        "interface": TEXT,
        "method": TEXT,
        "argument_decision_refs": DECISIONS,
        "environment_decision_refs": DECISIONS,
        "failure_rules": Items(TEXT, 1),
        "fixture_refs": Items(FILE, 1),
        "check_ids": Items(ID, 1),
        "write_paths": Items(PATH),
        "project_settings": Table(DECISION),
    },
    "snapshot": {"purpose": TEXT, "entries": Items(Ref(sized=True), 1, ("path",))},
    "approval": {
        "purpose": {"overview", "decisions", "step_specification", "reopen"},
        "snapshot_ref": SNAPSHOT,
        "target_paths": Items(PATH, 1, ("",)),
        "response": RESPONSE,
    },
    "review": {
        "phase": {"specification", "pre_execution", "results"},
        "snapshot_ref": SNAPSHOT,
        "reviewer": ACTOR,
        "artifact_authors": Items(ACTOR, 1, ("",)),
        "workers": Items(ACTOR),
        "outcome": REVIEW_OUTCOME,
        "findings": Items({"code": ID, "path": STRING, "message": TEXT}),
        "coverage": Omissible(Items(COVERAGE, 1, ("id",))),
        "continuation": Omissible(
            {
                "baseline_review_ref": REVIEW,
                "reused_coverage_ids": Items(ID),
                "finding_resolutions": Items(RESOLUTION),
            }
        ),
    },
    "run": {
        "step_id": ID,
        "step_revision": REVISION,
        "spec_snapshot_ref": SNAPSHOT,
        "work_snapshot_ref": SNAPSHOT,
        "pre_execution_review_ref": REVIEW,
        "input_snapshot_ref": SNAPSHOT,
        "commands": Items(COMMAND, 1),
        "effective_settings": SETTINGS,
        "environment": {"runtime": TEXT, "platform": TEXT, "details": TEXT},
        "output_snapshot_ref": SNAPSHOT,
        "check_results": Items(RESULT, 1, ("check_id",)),
        "worker": ACTOR,
        "started_at": TIME,
        "finished_at": TIME,
        "resource_use": dict.fromkeys(
            ("elapsed_ms", "input_bytes", "output_bytes", "calls"), COUNT
        ),
    },
    "comparison": {
        "mode": {"single", "paired"},
        "unit_ref": UNIT,
        "input_snapshot_ref": SNAPSHOT,
        "run_refs": Items(RUN, 1),
        "worker_contexts": Items(ACTOR),
        "correctness_results": Items({"run_ref": RUN, "results": Items(RESULT, 1)}),
        "pairwise_results": Items(RESULT),
        "rules": Items(
            {
                "check_id": ID,
                "correctness_rule": RULE,
                "pairwise_rule": Nullable(RULE),
                "pairwise_decision_ref": Nullable(DECISION),
            }
        ),
    },
    "acceptance": {
        "step_id": ID,
        "step_revision": REVISION,
        "spec_snapshot_ref": SNAPSHOT,
        "work_snapshot_ref": SNAPSHOT,
        "run_refs": Items(RUN, 1),
        "comparison_refs": Items(Ref(("comparison",))),
        "results_review_ref": REVIEW,
        "response": RESPONSE,
    },
    "amendment": {
        "step_id": ID,
        "previous_acceptance_ref": ACCEPTANCE,
        "proposed_revision": REVISION,
        "reason": TEXT,
        "blocking_requirement": TEXT,
        "edits": Items(EDIT, 1),
        "affected_step_ids": Items(ID),
        "superseded_decision_refs": DECISIONS,
    },
}

ENVELOPE = {
    "schema_version": ANY,
    "kind": set(KINDS),
    "id": ID,
    "revision": REVISION,
    "project_id": ID,
    "context": {"authoring", "example", "project"},
    "lifecycle": {"draft", "frozen"},
    "author": ACTOR,
    "content": Leaf("invalid-type", "an object", lambda value: isinstance(value, dict)),
}


def examine(record: dict[str, Any], path: str) -> Walk:
    """Check one record by itself, and list its links."""
    walk = Walk(path)
    version, kind = record["schema_version"], record["kind"]
    if version is True or version != 1:
        walk.fault("unknown-version", "/schema_version", f"Only 1 is read, not {version!r:.40}.")
        return walk
    walk.check(record, ENVELOPE, "")
    if isinstance(kind, str) and kind in KINDS and isinstance(record.get("content"), dict):
        walk.draft = record.get("lifecycle") == "draft"
        walk.check(record["content"], KINDS[kind], "/content")
    if not walk.findings:
        for pointer, message in contradictions(record, walk.draft):
            walk.fault("record-inconsistency", pointer, message)
    return walk
