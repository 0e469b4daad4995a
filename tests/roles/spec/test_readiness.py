"""When a step may be prepared, and when a review can be relied on."""

import pytest

from examples.spec_people import YES, actor
from rolebound.roles.spec.records.kinds import KINDS
from rolebound.roles.spec.records.readiness import obstacles
from rolebound.roles.spec.records.reviews import objections
from tests.roles.spec.support import DRAFT, both, put

SNAPSHOT = ".vibe2spec/records/snapshot/spec-snapshot/r1.json"
STEP = ".vibe2spec/records/step/summarise/r1.json"
FINDING = {"code": "unclear", "path": "", "message": "Unclear."}


def codes(people, project):
    graph = people.graph(project)
    assert not graph.findings
    return {finding.code for finding in obstacles(graph, graph.records[project])}


def revised(people, project, **changes):
    return people.record("project", "project", **people.read(project)["content"] | changes)["path"]


def without(path):
    return lambda record: record["content"]["target_paths"].remove(path)


def reviewed_by(name):
    return both(put("/author", actor(name)), put("reviewer", actor(name)))


@pytest.mark.parametrize("paired", [False, True])
def test_a_complete_step_is_ready(people, paired):
    assert codes(people, people.specify(1, paired=paired)) == set()


@pytest.mark.parametrize(
    ("id", "edit", "code"),
    [
        ("project", DRAFT, "incomplete-step"),
        ("project", put("states/0/state", "interviewing"), "incomplete-step"),
        ("project", put("states/0/state", "reopened"), "incomplete-step"),
        ("project", put("states/0/revision", 2), "missing-current-step"),
        ("project", lambda r: r["content"]["evidence_refs"].pop(), "missing-specification-review"),
        ("summarise", DRAFT, "incomplete-step"),
        ("summarise", both(DRAFT, put("paired_validation", None)), "incomplete-step"),
        ("summary-unit", both(DRAFT, put("method", None)), "incomplete-unit"),
        ("bounds", both(DRAFT, put("selection", None)), "unresolved-decision"),
        ("pairing", both(DRAFT, put("selection", None)), "unresolved-decision"),
        ("pairing", put("selection/value", "enabled"), "association-mismatch"),
        ("spec-approval", DRAFT, "unapproved-specification"),
        ("spec-approval", put("purpose", "decisions"), "unapproved-specification"),
        ("spec-approval", without("data/readings.csv"), "unapproved-specification"),
        ("spec-approval", without("docs/overview.md"), "unapproved-specification"),
        ("review-", DRAFT, "review-not-passing"),
        ("review-", put("outcome", "unable_to_determine"), "review-not-passing"),
        ("review-", put("findings", [FINDING]), "review-not-passing"),
        ("review-", put("phase", "results"), "missing-specification-review"),
        ("review-", reviewed_by("planner"), "review-not-independent"),
        ("review-", both(reviewed_by("w"), put("workers", [actor("w")])), "review-not-independent"),
        ("review-", put("artifact_authors", [actor("other")]), "association-mismatch"),
        ("summarise", put("requirements/0/check_ids", []), "missing-comparison-coverage"),
        ("summarise", put("requirements/0/decision_refs", []), "missing-comparison-coverage"),
        ("summary-unit", put("check_ids", ["count"]), "missing-comparison-coverage"),
        ("summary-unit", put("step_revision", 2), "association-mismatch"),
        ("summary-unit", put("requirement_ids", ["other"]), "association-mismatch"),
        ("summary-unit", put("write_paths", []), "association-mismatch"),
        (
            "summary-unit",
            put("write_paths", ["results/summary.json", "data/readings.csv"]),
            "unapproved-output",
        ),
        (
            "summarise",
            put("depends_on", [{"step_id": "a", "revision": 1}]),
            "dependency-not-current",
        ),
    ],
)
def test_one_gap_anywhere_stops_the_step(people, id, edit, code):
    people.edits[id] = edit
    assert codes(people, people.specify(1)) == {code}


def test_a_paired_unit_must_exist(people):
    people.edits["summarise"] = put("paired_validation/unit_ids", ["other"])
    assert codes(people, people.specify(1, paired=True)) == {"association-mismatch"}


def test_partial_approvals_do_not_add_up(people):
    people.edits["spec-approval"] = without("docs/spec.md")
    project = people.specify(1)
    evidence = people.read(project)["content"]["evidence_refs"]
    evidence.append(people.approve("rest", ["docs/spec.md"])[1])
    project = revised(people, project, evidence_refs=evidence)
    assert codes(people, project) == {"unapproved-specification"}


def test_the_projects_own_settings_are_in_scope(people):
    settings = {"seed": people.decide("seed", "Which seed?", 7)}
    project = revised(people, people.specify(1), project_settings=settings)
    assert codes(people, project) == {"unapproved-specification", "missing-specification-review"}


def test_a_failing_review_does_not_cancel_a_passing_one(people):
    project = people.specify(1)
    failing = people.ref(people.review("specification", SNAPSHOT, finding="No."))
    evidence = [failing, *people.read(project)["content"]["evidence_refs"]]
    assert codes(people, revised(people, project, evidence_refs=evidence)) == set()


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (both(), set()),
        (DRAFT, {"missing-acceptance"}),
        (put("step_id", "x"), {"missing-acceptance"}),
    ],
)
def test_a_dependency_needs_its_own_frozen_acceptance(people, edit, expected):
    people.edits["summarise"] = put("depends_on", [{"step_id": "clean", "revision": 1}])
    people.edits["accepted"] = edit
    project = people.specify(1)
    snapshot, review = people.ref(SNAPSHOT), people.read(project)["content"]["evidence_refs"][1]
    run = people.record("run", "earlier", draft=True, **dict.fromkeys(KINDS["run"]))
    links = ["clean", 1, snapshot, snapshot, [run], [], review, YES]
    accepted = people.record(
        "acceptance", "accepted", **dict(zip(KINDS["acceptance"], links, strict=True))
    )
    [state] = people.read(project)["content"]["states"]
    done = state | {"step_id": "clean", "state": "finished", "acceptance_ref": accepted}
    project = revised(people, project, step_order=["clean", "summarise"], states=[done, state])
    assert codes(people, project) == expected


class TestCoverage:
    @pytest.fixture(autouse=True)
    def _specified(self, people):
        people.specify(1)
        self.people = people

    def item(self, id, paths, checks=(), outcome="pass"):
        refs = [self.people.ref(path) for path in sorted(paths)]
        listed = {"input_refs": refs, "dependency_refs": [], "check_ids": list(checks)}
        return {"id": id, **listed, "outcome": outcome}

    def items(self, outcome="pass"):
        step = self.item("step", self.people.reach(STEP), ["count", "moments"], outcome)
        return [self.item("overview", ["docs/overview.md"]), step]

    def review(self, finding=None, **extra):
        self.people.edits["review-"] = lambda record: record["content"].update(extra)
        return self.people.review("specification", SNAPSHOT, finding=finding)

    def objections(self, path):
        graph = self.people.graph(path)
        assert not graph.findings
        return " ".join(finding.message for finding in objections(graph, graph.records[path]))

    def continued(self, reused=("overview",), resolved_by="step", **baseline):
        baseline = self.review("No.", **{"coverage": self.items("changes_required"), **baseline})
        resolution = {"code": "defect", "path": "", "coverage_ids": [resolved_by], "detail": "Ok."}
        continuation = {
            "baseline_review_ref": self.people.ref(baseline),
            "reused_coverage_ids": list(reused),
            "finding_resolutions": [resolution],
        }
        return self.objections(self.review(coverage=self.items(), continuation=continuation))

    def test_items_must_cover_every_file_and_check_and_pass(self):
        def said(*items):
            return self.objections(self.review(coverage=items))

        overview, step = self.items()
        assert said(overview, step) == ""
        assert said(step) == "No item covers docs/overview.md."
        assert (
            said(overview, step | {"check_ids": ["count"]}) == "No item covers the check moments."
        )
        assert said(*self.items("changes_required")) == "Item step does not pass."
        assert "leaves out docs/spec.md" in said(overview, step, self.item("more", [STEP]))
        assert "without its step" in said(overview | {"check_ids": ["count"]}, step)
        self.people.file("other.md", "x")
        assert "not under review" in said(overview, step, self.item("more", ["other.md"]))

    def test_a_continuation_reuses_only_what_passed_and_resolves_the_rest_afresh(self):
        assert self.continued() == ""
        assert "Item step is not the same" in self.continued(reused=["step"])
        assert "No fresh passing item" in self.continued(resolved_by="overview")
        assert "The baseline must be" in self.continued(phase="results")
        assert "The baseline must be" in self.continued(coverage=self.items()[:1])
