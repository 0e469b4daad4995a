"""Plays the people around a spec worker: those who decide, approve, review and accept.

In a real project, Vibe2Spec's interview and its reviewers write these records. The library never
does, so the example needs someone who will.
"""

import hashlib
import json
from pathlib import Path

READINGS = "sensor,ppm\na,0.2\nb,4.1\nc,5.3\nd,0.4\ne,6.2\nf,4.9\n"
EXACT = {"category": "exact_json", "array_order": "preserved", "object_key_order": "ignored"}
BOUNDS = {"max_calls": 2, "max_elapsed_ms": 30000, "max_input_bytes": 999, "max_output_bytes": 999}
YES = {"session_id": "user", "message_id": "reply", "text": "Yes."}

# Both runs of a pair must write the declared output, and the records can hold one file at a path.
# So that output is one that they agree on to the byte, and what may differ has a path for each.
OWN_PATHS = ["results/left.json", "results/right.json"]
IF_PAIRED = "Write it in full to your own path, and rounded to six places as the summary."


def actor(name):
    return {"session_id": "study", "context_id": name}


def links(value):
    """The paths of all the Refs in some JSON."""
    if isinstance(value, dict):
        return {value["path"]} if {"path", "sha256"} <= set(value) else links([*value.values()])
    return set().union(*map(links, value)) if isinstance(value, list) else set()


class People:
    def __init__(self, root):
        self.root = Path(root)

    # Files and records

    def ref(self, path):
        return {"path": path, "sha256": hashlib.sha256((self.root / path).read_bytes()).hexdigest()}

    def read(self, path):
        return json.loads((self.root / path).read_text(encoding="utf-8"))

    def file(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")
        return self.ref(path)

    def record(self, kind, id, *, by="planner", draft=False, **content):
        """Write the next revision of a record, and return its Ref."""
        revision = self.next_revision(kind, id)
        record = {
            "schema_version": 1,
            "kind": kind,
            "id": id,
            "revision": revision,
            "project_id": "air-study",
            "context": "project",
            "lifecycle": "draft" if draft else "frozen",
            "author": actor(by),
            "content": content,
        }
        return self.save(f".vibe2spec/records/{kind}/{id}/r{revision}.json", record)

    def save(self, path, record):
        return self.file(path, json.dumps(record, indent=2) + "\n")

    def next_revision(self, kind, id):
        return len([*self.root.glob(f".vibe2spec/records/{kind}/{id}/r*.json")]) + 1

    def reach(self, *paths):
        records = [self.read(path) for path in paths if "/records/" in path]
        further = links([record["content"] for record in records])
        return {*paths, *(self.reach(*further) if further else ())}

    # What people do

    def decide(self, id, question, value, options=()):
        """With no value, the question stays open."""
        return self.record(
            "decision",
            id,
            draft=value is None,
            question=question,
            options=[{"id": each, "label": each, "explanation": each} for each in options],
            selection=None if value is None else {"mode": "literal", "value": value},
            rationale="The user chose it.",
            evidence_refs=[],
        )

    def approve(self, id, paths, purpose="step_specification"):
        """Returns a snapshot of the paths, and its approval."""
        paths = sorted(paths)
        entries = [{**self.ref(p), "size_bytes": (self.root / p).stat().st_size} for p in paths]
        snapshot = self.record("snapshot", f"{id}-snapshot", purpose=purpose, entries=entries)
        content = {"purpose": purpose, "snapshot_ref": snapshot, "target_paths": paths}
        return snapshot, self.record("approval", f"{id}-approval", **content, response=YES)

    def review(self, phase, snapshot, *, workers=(), by="reviewer", finding=None):
        """Pass the snapshot at this path, unless there is a finding. Returns the review's path."""
        by = f"{phase}-{by}" if by == "reviewer" else by
        records = [self.read(path) for path in self.reach(snapshot) if "/records/" in path]
        authors = sorted({tuple(record["author"].values()) for record in records})
        return self.record(
            "review",
            f"review-of-{snapshot.split('/')[-2]}",
            by=by,
            phase=phase,
            snapshot_ref=self.ref(snapshot),
            reviewer=actor(by),
            artifact_authors=[{"session_id": s, "context_id": c} for s, c in authors],
            workers=[actor(worker) for worker in workers],
            outcome="changes_required" if finding else "pass",
            findings=[{"code": "defect", "path": "", "message": finding}] if finding else [],
        )["path"]

    def accept(self, links):
        """`links` is all of an acceptance but the user's own response."""
        return self.record("acceptance", "summary-acceptance", **links, response=YES)["path"]

    def finish(self, project, acceptance):
        """Write the project record in which the current step is finished. Returns its path."""
        content = self.read(project)["content"]
        state = next(s for s in content["states"] if s["step_id"] == content["current_step_id"])
        state.update(state="finished", acceptance_ref=self.ref(acceptance))
        following = next((s for s in content["states"] if s["state"] != "finished"), None)
        if following:
            following.update(state="interviewing", blocked_by=[])
        content["current_step_id"] = following and following["step_id"]
        return self.record("project", "project", **content)["path"]

    def specify(self, threshold, *, paired=False):
        """Specify, approve and review the one step. Returns the path of the project record."""
        overview = self.file("docs/overview.md", "# Air study\n\nSummarise the readings.\n")
        step = self.step(threshold, paired)
        snapshot, approval = self.approve("spec", self.reach(step["path"], overview["path"]))
        review = self.ref(self.review("specification", snapshot["path"]))
        state = {
            "step_id": "summarise",
            "revision": self.read(step["path"])["revision"],
            "state": "ready_to_implement",
            "acceptance_ref": None,
            "amendment_ref": None,
            "blocked_by": [],
        }
        return self.record(
            "project",
            "project",
            title="Air study",
            overview_ref=overview,
            step_order=["summarise"],
            current_step_id="summarise",
            states=[state],
            evidence_refs=[approval, review],
            project_settings={},
        )["path"]

    def step(self, threshold, paired):
        data = self.file("data/readings.csv", READINGS)
        spec = self.file("docs/spec.md", "Count, mean and sample deviation of detected readings.\n")
        tasks = self.file("docs/tasks.md", "- [ ] Summarise the readings.\n")
        close = {
            "category": "numerical",
            "metric": "absolute_error",
            "tolerance": 1e-6,
            "boundary": "inclusive",
            "zero_policy": "exact",
            "nonfinite_policy": "reject",
            "alignment": "position",
            "checker_ref": spec,
        }
        mode = "enabled" if paired else "disabled"
        limit = self.decide(
            "threshold", "From what ppm is a reading real?", threshold, ["0.5", "1"]
        )
        locale = self.decide("locale", "Which locale does the script run in?", "C")
        bounds = self.decide("bounds", "What may one attempt use?", BOUNDS)
        pairing = self.decide("pairing", "Write it twice, independently?", mode)
        agreement = [
            self.decide("counts-agree", "How must two counts agree?", EXACT),
            self.decide("moments-agree", "And two summaries?", {**close, "tolerance": 1e-12}),
        ]
        interface = 'Read data/readings.csv. Write {"count", "moments": [mean, deviation]}.'
        unit = self.record(
            "unit",
            "summary-unit",
            name="summarise",
            step_id="summarise",
            step_revision=self.next_revision("step", "summarise"),
            requirement_ids=["summary"],
            interface=f"{interface} {IF_PAIRED}" if paired else interface,
            method="Keep readings at or above the threshold. Use only Python's standard library.",
            argument_decision_refs=[limit],
            environment_decision_refs=[locale],
            failure_rules=["Stop on any error, with no retry or fallback."],
            fixture_refs=[data],
            check_ids=["count", "moments"],
            write_paths=["results/summary.json", *(OWN_PATHS if paired else [])],
            project_settings={},
        )
        basis = {"decision_refs": [limit]}
        checks = [("count", 4, EXACT), ("moments", [5.125, 0.8732125], close)]
        output = {"id": "summary", "path": "results/summary.json", "description": "The summary."}
        return self.record(
            "step",
            "summarise",
            title="Summarise the detected readings",
            documents={"spec": spec, "design": spec, "tasks": tasks},
            depends_on=[],
            requirements=[
                {"id": "summary", "text": "Summarise.", **basis, "check_ids": ["count", "moments"]}
            ],
            decision_refs=[limit, locale, bounds, pairing, *(agreement if paired else [])],
            input_refs=[data],
            unit_refs=[unit],
            outputs=[{**output, "rule": EXACT, **basis}],
            checks=[
                {"id": id, "description": f"The {id}.", "expected": value, "rule": rule, **basis}
                for id, value, rule in checks
            ],
            paired_validation={
                "decision_ref": pairing,
                "mode": mode,
                "unit_ids": ["summary-unit"] if paired else [],
            },
            resource_decision_refs=[bounds],
            project_settings={},
        )
